"""The two ways a command can fail."""

from typing import Any


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the fix; the command exits with 2."""


class SolverError(RuntimeError):
    """The solver failed, or its own certificate was not accepted. The command exits with 1.

    `result` is the unchecked `Result` if the search ended and the checker reached no verdict, and otherwise None.
    """

    result: Any = None
