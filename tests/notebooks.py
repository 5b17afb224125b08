"""Notebook files for tests, as plain JSON, so that they can be as odd as real ones."""


def code(source, **fields):
    lines = [line + "\n" for line in source.split("\n")]
    lines[-1] = lines[-1][:-1]
    cell = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
    return {**cell, "source": [line for line in lines if line], **fields}


def notebook(*cells, **metadata):
    cells = [code(c, id=f"c{n}") if isinstance(c, str) else c for n, c in enumerate(cells, 1)]
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
