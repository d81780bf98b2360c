"""The hard desk tasks: five families whose level is the number of decisions that must all be right."""
