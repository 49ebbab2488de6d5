"""The exact engine: HiGHS, and the choice among its optimal multipliers."""
