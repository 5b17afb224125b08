"""One sales notebook lives through months of changing data. Run `python -m eval.simulation`."""
