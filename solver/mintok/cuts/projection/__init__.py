"""Cuts found by projecting the LP point onto the hull of a few stretches of text."""
