"""ORO Bench's own tasks and traces, put into this kind's terms so that its one grader can judge them."""
