"""The two ways a command can fail."""


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the fix; the command exits with 2."""


class SolverError(RuntimeError):
    """The solver failed, or its own certificate was rejected. The command exits with 1."""
