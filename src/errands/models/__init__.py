"""Talking to language models: the client, the usage meter and the recording gateway."""
