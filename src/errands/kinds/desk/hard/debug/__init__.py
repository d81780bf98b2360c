"""The family `debug`: find and mend the faults in a planning workbook."""
