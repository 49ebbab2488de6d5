"""A run from start to end: its folder, certificate, checkpoint and result."""
