"""Measuring other tokenizers and methods against the bound, sweeps, and reports."""

# For each search of `gap` and `compare`, whose bounds are of use long before they close.
DEFAULT_SECONDS = 300
