"""The functions behind `errands.*`. The command line is a thin layer over them."""
