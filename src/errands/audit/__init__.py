"""Attacking a suite with shortcuts, and measuring what two suites share."""
