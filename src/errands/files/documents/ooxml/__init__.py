"""Excel, Word and PowerPoint files, read from their XML.

openpyxl, python-docx and python-pptx do not give text boxes, tracked changes or inherited styles, and openpyxl parses
every empty row. Code that needs only a workbook's cells uses `errands.files.workbook`.
"""
