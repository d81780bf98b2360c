"""Harbor jobs: a folder for each job, and in it one for each trial."""
