"""The user's own kernel: talking to it, noting what it ran, and undoing applied runs."""
