"""OneDayAgent's run folders."""
