"""The store of one episode as a business of the Universal Commerce Protocol."""
