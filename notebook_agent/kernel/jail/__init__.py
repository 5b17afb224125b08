"""What keeps a shadow from the user's files, processes and network. It starts in `entry`."""
