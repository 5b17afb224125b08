"""How the review page grows with the number of traces. Run `python -m eval.traces`."""

from __future__ import annotations

import argparse
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Page, sync_playwright

from eval.sample_traces import write_samples
from notebook_agent.evaluation.report import markdown_table
from notebook_agent.traces.library import Library

_MAIN = "from notebook_agent.cli import main; raise SystemExit(main())"


@contextmanager
def review_server(folder: Path) -> Iterator[tuple[str, psutil.Process]]:
    """`notebook-agent review`, and the page's address with its token."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    token = secrets.token_hex(16)
    command = [sys.executable, "-c", _MAIN, "review", str(folder), f"--port={port}", "--no-browser"]
    environment = {**os.environ, "JUPYTER_TOKEN": token}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        try:
            said = ""
            while "is running at" not in said:
                said += (line := server.stderr.readline())
                if not line:
                    raise RuntimeError(f"The review server did not start:\n{said}")
            threading.Thread(target=server.stderr.read, daemon=True).start()
            address = f"http://127.0.0.1:{port}/notebook-agent/review?token={token}"
            yield address, psutil.Process(server.pid)
        finally:
            server.terminate()


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _drawn(page: Page, condition: str) -> None:
    page.wait_for_function(f"() => {condition}", timeout=120_000)


def _in_browser(page: Page, address: str) -> dict[str, float]:
    count = "document.querySelector('.list h2').textContent"

    def opens() -> None:
        page.goto(address)
        _drawn(page, "document.querySelector('.story li')")

    def filters(change: Callable[[], object]) -> Callable[[], None]:
        def work() -> None:
            change()
            _drawn(page, f"{count}.includes(' of ')")

        return work

    def charts() -> None:
        page.locator("nav button").last.click()
        _drawn(page, "document.querySelector('.plot path')")

    actions = {
        "Choose a filter": filters(lambda: page.select_option("#filter-verdict", "review")),
        "Search": filters(lambda: page.fill("#search", "rainfall keyerror")),
        "Draw the charts": charts,
    }
    times: dict[str, list[float]] = {"Open the page": [], **{name: [] for name in actions}}
    for name, action in [*actions.items()] * 3:
        times["Open the page"].append(_seconds(opens))
        times[name].append(_seconds(action))
    return {f"{name} (s)": median(seconds) for name, seconds in times.items()}


def _measure(page: Page, count: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_samples(folder, count)
        figures = {
            "On disk (MB)": sum(path.stat().st_size for path in folder.rglob("*.jsonl")) / 1e6,
            "Index them, once (s)": _seconds(Library(folder).refresh),
            "Load the index, once for each server (s)": _seconds(Library(folder).refresh),
        }
        with review_server(folder) as (address, server):
            figures |= _in_browser(page, address)
            figures["Server memory (MB)"] = server.memory_info().rss / 1e6
        print(f"Measured {count:,} traces.", file=sys.stderr)
        return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=int, nargs="*", default=[10_000, 100_000])
    counts = parser.parse_args().counts
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        runs = [_measure(page, count) for count in counts]
    rows = [
        [name, *(f"{run[name]:.2f}" for run in runs), f"{runs[-1][name] / runs[0][name]:.1f}×"]
        for name in runs[0]
    ]
    print(markdown_table(["Traces", *(f"{count:,}" for count in counts), "growth"], rows))


if __name__ == "__main__":
    main()
