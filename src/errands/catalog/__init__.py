"""Catalogs: what a store sells, how it is stored and how it is searched."""
