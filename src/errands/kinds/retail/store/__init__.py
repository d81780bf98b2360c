"""The store as an agent meets it: search, pages, the account, prices and the back end."""
