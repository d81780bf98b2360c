"""ATIF, the Agent Trajectory Interchange Format. Versions 1.0 to 1.8 are read, and 1.7 is written."""
