"""The desk errand: a long request and its attachments, turned into deliverable files."""
