"""Running a cell in a shadow, and saying what it gave. It starts in `cells`."""
