"""The search for a list of merges: the best vocabulary for an encoder that merges by rank. Start at annealing.py."""
