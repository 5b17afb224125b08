"""Notebook Agent: fixes for failing cells, tried in a jailed copy of the kernel first."""
