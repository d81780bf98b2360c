"""Harbor jobs: a folder for each job, and in it one for each trial. These are the paths within a trial's folder."""

RESULT, CONFIG = "result.json", "config.json"
TRAJECTORY = "agent/trajectory.json"
INFERENCE = "agent/inference-trajectory.json"
EVIDENCE = "verifier/evidence.json"
ARTIFACTS = "artifacts"
