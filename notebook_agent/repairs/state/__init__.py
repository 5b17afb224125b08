"""The kernel does not hold what the notebook says that it should."""
