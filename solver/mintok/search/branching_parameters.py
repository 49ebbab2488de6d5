"""The parameters of branching."""

from dataclasses import dataclass

from mintok.tuning import ParameterGroup, parameter


@dataclass(frozen=True)
class BranchingParameters(ParameterGroup):
    """When a node branches, and on which colour.

    Attributes:
        candidates: How many fractional colours are probed before a branch.
        probe_iterations: The first-order iterations that each child of a candidate gets.
        eagerness: Multiplies the gain of a round of cuts below which a node branches.
        nodes_at_once: How many open nodes advance together, a round each. Threads share them.
    """

    name = "branching"
    candidates: int = parameter(6, 1, 1000)
    probe_iterations: int = parameter(60, 1, 1e6)
    eagerness: float = parameter(1.0, 0, 1e6)
    nodes_at_once: int = parameter(4, 1, 64)
