"""Reading a store's own export as listings. `formats` loads every importer, and this package loads none."""
