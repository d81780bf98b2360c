"""The demonstration's entries. Each file is submitted as it stands, so it imports nothing of Errands."""
