"""Shopping errands: find out what a shopper needs, cope with changes, order one item."""
