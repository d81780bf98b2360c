"""Where things are in a trial's folder."""

RESULT, CONFIG = "result.json", "config.json"
TRAJECTORY = "agent/trajectory.json"
INFERENCE = "agent/inference-trajectory.json"
EVIDENCE = "verifier/evidence.json"
ARTIFACTS = "artifacts"
