"""From the solver's numbers for positions, edges and colours to the names that a certificate gives them."""

from typing import Any

from mintok.blocks.block import BLOCK_RULE, Block
from mintok.cuts.family import Rule
from mintok.lp.model import Problem
from mintok.problem.index import LENGTH_BITS, MAX_TOKEN_LENGTH


class Names:
    """A colour's name is its index in `colours`, the certificate's list, which grows as colours are named."""

    def __init__(self, problem: Problem) -> None:
        self.colours: dict[bytes, int] = {}
        self._index, self._pairs = problem.index, problem.pairs
        self._text = problem.objective.text.tobytes()
        self._edges: dict[int, tuple[int, list[int]]] = {}
        self._parities: dict[int, list[int]] = {}

    def position(self, position: int) -> tuple[int, int]:
        """The index of its word, and its offset there."""
        return self._index.place(position << LENGTH_BITS)[:2]

    def edge(self, edge: int) -> tuple[int, list[int]]:
        """The index of its word, and [offset, length]. Its colour is listed too, as the checker requires."""
        if edge not in self._edges:
            self._listed(edge >> LENGTH_BITS, edge & MAX_TOKEN_LENGTH)
            word, offset, length = self._index.place(edge)
            self._edges[edge] = word, [offset, length]
        return self._edges[edge]

    def colour(self, colour: int) -> int:
        return self._listed(self._index.order.item(colour >> LENGTH_BITS), colour & MAX_TOKEN_LENGTH)

    def parity(self, variable: int) -> list[int]:
        """The one colour of a variable t, or the two of a pair variable x."""
        if variable not in self._parities:
            self._parities[variable] = list(map(self.colour, self._pairs.colours_in(variable)))
        return self._parities[variable]

    def _listed(self, start: int, length: int) -> int:
        return self.colours.setdefault(self._text[start : start + length], len(self.colours))


def _write_block(witness: list[int], names: Names) -> list[Any]:
    block = Block.read(witness)
    prices = [[names.colour(c), price] for c, price in zip(block.shared.tolist(), block.prices.tolist(), strict=True)]
    return [list(map(names.colour, block.cores.tolist())), prices, block.floor, block.least.tolist(), block.steps]


# A block belongs to no family, but a certificate lists it among the witnesses of the cuts.
BLOCK = Rule(BLOCK_RULE, "block", _write_block)
