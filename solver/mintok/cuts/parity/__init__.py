"""The `pair` family: cuts on the variables x = |t_A - t_B| of pairs of colours. `pairs.py` defines it."""
