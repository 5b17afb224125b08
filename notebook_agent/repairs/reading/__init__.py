"""Files that are not where, or not what, the code expects."""
