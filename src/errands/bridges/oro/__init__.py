"""ORO Bench's protocol, so that agents written for it run unchanged."""
