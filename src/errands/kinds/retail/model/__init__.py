"""What a retail task holds, and what its ledger records."""
