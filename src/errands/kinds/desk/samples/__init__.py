"""The built-in desk suite: generated tasks whose criteria are checked by code."""
