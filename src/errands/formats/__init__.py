"""Other tools' formats: writing runs in them, and reading them as runs."""
