"""The parameters of separation."""

from dataclasses import dataclass

from mintok.tuning import ParameterGroup, parameter


@dataclass(frozen=True)
class CutParameters(ParameterGroup):
    """How many cuts a round looks for, and how long they stay.

    Attributes:
        idle_rounds: A cut leaves after this many rounds with no multiplier, unless its rule sets its own lifetime.
        max_fractional_edges: The built-in families see the most frequent words, up to about this many fractional edges.
        max_terms: They rest while the LP's cuts have more terms than this, plus half a term for each working edge.
        cycles_per_colour: The most new cycles of the `pair` family in a round, for each fractional colour.
        arc_penalty: What each arc adds to a cycle's length, in tolerances. A larger one gives shorter cycles.
        max_stretches: How many windows the `stretch` family tries in a round.
        max_windows: How many windows the `cluster` family draws its groups from.
        max_clusters: How many groups of windows the `cluster` family tries in a round.
        max_cliques: How many groups of colours the `clique` family tries in a round.
    """

    name = "cuts"
    idle_rounds: int = parameter(2, 1)
    max_fractional_edges: int = parameter(300_000, 1)
    max_terms: int = parameter(4_000_000, 0)
    cycles_per_colour: int = parameter(6, 0, 1e6)
    arc_penalty: float = parameter(2.0, 0, 100)
    max_stretches: int = parameter(4000, 1)
    max_windows: int = parameter(20_000, 1)
    max_clusters: int = parameter(2000, 1)
    max_cliques: int = parameter(3000, 1)
