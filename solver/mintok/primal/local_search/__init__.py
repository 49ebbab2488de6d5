"""Annealing over the colours that the LP leaves in doubt."""
