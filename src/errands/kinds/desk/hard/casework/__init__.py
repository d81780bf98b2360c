"""The family `casework`: decide expense claims from a handbook, its amendments and the mail."""
