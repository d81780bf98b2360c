"""The family `webpage`: build a price calculator, which is then driven in a browser."""
