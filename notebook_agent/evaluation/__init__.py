"""Plays failing notebooks through the product, and counts how many fixes are right."""
