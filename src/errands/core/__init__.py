"""What every kind of errand shares: episodes, ledgers, verdicts and stored formats."""
