"""The product's version. Each stored format has a version of its own."""

VERSION = "0.2.0"
