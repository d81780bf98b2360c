"""The rubric judge: a model that reads what was delivered, and marks each criterion that no code checks."""
