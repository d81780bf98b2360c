"""The shortcuts that `errands audit` plays against shop tasks."""
