"""The retail kind: a customer's whole visit to a store."""
