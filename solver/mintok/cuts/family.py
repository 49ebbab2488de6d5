"""The interface of a cut family, built in or a researcher's own. docs/contributing.md shows how to add one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mintok.parameters import CutParameters

if TYPE_CHECKING:
    from mintok.arrays import Int64s
    from mintok.cuts.names import Names
    from mintok.lp.point import Point
    from mintok.lp.rows import Cut, Cuts, Witnesses

LAST_STAGE = 3


@dataclass(frozen=True)
class Rule:
    """A kind of row that the checker can rebuild from a *witness*, and how the search treats such rows.

    In the solver a witness is a list of integers. In the certificate it is the JSON list `[name, *fields]`.

    Attributes:
        code: Marks the rule's rows. Checkpoints store it, so it never changes. From 1 to 127, and no other rule's.
        name: The rule's name in the certificate and in `mintok_check.proof.rules`.
        write: Turns a witness's integers into its fields.
        idle_rounds: A row leaves after this many rounds with no multiplier. None takes `CutParameters.idle_rounds`.
        colours: Given the witnesses of such rows, the colours that the working set must hold for them to be of use.
    """

    code: int
    name: str
    write: Callable[[list[int], "Names"], list[Any]]
    idle_rounds: int | None = None
    colours: Callable[["Witnesses"], "Int64s"] | None = None


@dataclass(frozen=True)
class CutFamily:
    """A way to find cuts, and when the search uses it. `mintok.solve` takes such objects in `cuts`.

    Attributes:
        name: As `cuts` and the result's options spell it.
        separate: Given the LP's point, a tolerance and the `cuts` group of `mintok.Parameters`, returns rows that the
            point violates by more than that tolerance: `mintok.Cut` objects, or one `Cuts` that holds them all.
        first_stage: The first of a node's stages in which it runs: 0 finds the colours, 1 starts cutting, and 2 and 3
            have longer rounds and smaller tolerances.
        rules: Those of its rows. They count only once the family is registered in `mintok.cuts.FAMILIES`: until then
            the certificate leaves its rows out.
    """

    name: str
    separate: Callable[["Point", float, CutParameters], "Cuts | Iterable[Cut]"]
    first_stage: int = 1
    rules: tuple[Rule, ...] = ()

    def __call__(self, point: "Point", tolerance: float, parameters: CutParameters | None = None) -> "Cuts":
        """The family's rows at this point, in bulk."""
        from mintok.lp.rows import Cuts  # here, so that naming a family does not load NumPy

        found = self.separate(point, tolerance, parameters or CutParameters())
        return found if isinstance(found, Cuts) else Cuts.of(found)
