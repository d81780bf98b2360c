"""The harness's workflow for long tasks that end in files."""
