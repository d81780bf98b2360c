"""Excel, Word and PowerPoint files, read from their XML: the usual libraries pass over text boxes and much else."""
