"""The family `cascade`: carry approved changes through a workbook, a report and a deck."""
