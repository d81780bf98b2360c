"""Running agents on suites, and reading the results."""
