"""The store as one episode finds it: its tools, its market and its timeline."""
