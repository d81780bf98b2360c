"""The local web pages that show runs. The arena's pages share their templates and stylesheet."""
