"""What can be told from the text of cells and errors."""
