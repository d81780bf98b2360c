"""The desk's commands, and its results at the terminal."""
