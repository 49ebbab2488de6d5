"""Rebuilding a cut from its witness. Every row returned holds for every vocabulary and segmentation.

f is 1 for an edge that the segmentation uses. The parity of a set of colours is 1 where the vocabulary holds an odd
number of them; that of a single colour is its t.
"""

from bisect import bisect_right
from collections import Counter
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from mintok_check.errors import Rejected, require
from mintok_check.fields import MAX_NUMBER, integer, listed
from mintok_check.integers import Array, exact_type
from mintok_check.limits import MAX_HULL_COLOURS, MAX_HULL_EDGES, MAX_TOKEN_LENGTH, limit_size, watched
from mintok_check.proof.links import Edges, rebuild_links
from mintok_check.proof.words import OFF_WORD, Words

Edge = tuple[int, int]  # its first position, and the position after its last
Parity = frozenset[bytes]


class Row(NamedTuple):
    """The sum of coefficient * variable, over both lists, is at most rhs. No edge has a negative coefficient."""

    edges: list[tuple[Edge, int]]
    parities: list[tuple[Parity, int]]
    rhs: int


class Rules:
    def __init__(self, words: Words, colours: list[bytes]) -> None:
        self.words, self.colours, self.starts = words, colours, words.starts.data
        self.alone = {colour: frozenset([colour]) for colour in colours}

    def rebuild(self, witness: Any) -> Row:
        match witness:
            case ["same-colour", word, position, colour]:
                return self.same_colour(self.span(word), position, self.colour(colour))
            case ["link", _, _, list(), list()]:
                (_, start, end), coefficient, (row,) = self.links([witness])
                spans = zip(start.tolist(), end.tolist(), strict=True)
                return row._replace(edges=list(zip(spans, coefficient.tolist(), strict=True)))
            case ["cycle", list(arcs)]:
                return self.cycle(arcs)
            case ["overlap-cycle", list(steps)]:
                return self.overlap_cycle(steps)
            case ["hull", rhs, list(edges), list(parities)]:
                return self.hull(integer(rhs, "a right-hand side"), edges, parities)
        raise Rejected("a cut follows no known rule")

    def same_colour(self, word: range, offset: Any, colour: bytes) -> Row:
        """At most one edge covers a byte, and an edge is used only if its colour is chosen."""
        position, length = self.position(word, offset), len(colour)
        require(length <= MAX_TOKEN_LENGTH, "an edge's length is out of range")
        starts = range(max(word.start, position - length + 1), min(position, word.stop - length) + 1)
        edges = [((start, start + length), 1) for start in starts if self.words.text.startswith(colour, start)]
        require(edges, OFF_WORD)
        return Row(edges, [(self.alone[colour], -1)], 0)

    def links(self, witnesses: list[Any]) -> tuple[Edges, Array, list[Row]]:
        """The edges of these links' rows and their coefficients, and the rest of each row. `links.py` argues them."""
        links = rebuild_links(witnesses, self.words)
        named = links.named
        colours = watched(map(self.colour_of, zip(named.start.tolist(), named.end.tolist(), strict=True)))
        rows = []
        for positions, witness in zip(links.positions.tolist(), witnesses, strict=True):
            parities = []
            named_oddly: set[bytes] = set()
            for colour in islice(colours, len(witness[4])):
                parities.append((colour, -1))
                named_oddly ^= colour
            parities.append((frozenset(named_oddly), -1 if positions % 2 else 1))
            rows.append(Row([], parities, positions & ~1))
        return links.terms, links.coefficient, rows

    def cycle(self, arcs: list[Any]) -> Row:
        """An even arc has the length x and an odd arc 1 - x. Each colour is met an even number of times, so the x
        sum to an even number. With an odd number of odd arcs, the lengths then sum to an odd one: at least 1.
        """
        terms, odd_arcs = [], 0
        unmatched: set[bytes] = set()
        for arc in arcs:
            colours, odd = listed(arc, "an arc", 2)
            parity = self.parity(colours)
            odd_arcs += integer(odd, "an arc's label", 0, 1)
            unmatched ^= parity
            terms.append((parity, 1 if odd else -1))
        require(not unmatched, "a cycle does not close")
        require(odd_arcs % 2, "a cycle is even: it needs an odd number of odd arcs")
        return Row([], terms, odd_arcs - 1)

    def overlap_cycle(self, steps: list[Any]) -> Row:
        """Two overlapping edges have f + f' <= max(t, t') = (t + t' + |t - t'|) / 2. Round a cycle of an odd number
        k of steps, t cannot change at every step, so the |t - t'| sum to at most k - 1.
        """
        require(len(steps) % 2, "a cycle is even: it needs an odd number of steps")
        edges, colours, arrivals = [], [], []
        for step in watched(steps):
            word, first, second = listed(step, "a step", 3)
            one, other = self.edge(self.span(word), first), self.edge(self.span(word), second)
            require(one != other and one[0] < other[1] and other[0] < one[1], f"{OFF_WORD}: its edges do not overlap")
            edges += [(one, 1), (other, 1)]
            colours.append(self.colour_of(one))
            arrivals.append(self.colour_of(other))
        require(arrivals == colours[1:] + colours[:1], "a cycle does not close")
        return Row(edges, [(colour, -1) for colour in colours], len(steps) // 2)

    def hull(self, rhs: int, edge_terms: list[Any], parity_terms: list[Any]) -> Row:
        """Any row, confirmed by trying each choice of the colours in its parity terms. An edge of another colour is
        taken to be always at hand, which can only raise the left-hand side.
        """
        # An edge that stands twice is one variable: apart, its two terms would be taken to overlap.
        summed: Counter[Edge] = Counter()
        for term in edge_terms:
            word, edge, coefficient = listed(term, "a term", 3)
            summed[self.edge(self.span(word), edge)] += integer(coefficient, "an edge's coefficient")
        edges, parities = list(summed.items()), []
        for term in parity_terms:
            colours, coefficient = listed(term, "a term", 2)
            parities.append((self.parity(colours), integer(coefficient, "a coefficient", -MAX_NUMBER)))
        named = {colour for parity, _ in parities for colour in parity}
        limit_size(len(named), MAX_HULL_COLOURS, "a hull cut is", "colours")
        limit_size(len(edges), MAX_HULL_EDGES, "a hull cut is", "edges")
        bit = {colour: 1 << index for index, colour in enumerate(named)}
        exact = exact_type(sum(abs(coefficient) for _, coefficient in [*edges, *parities]))
        choices, is_odd = _choices(len(bit), exact)

        # best[i][choice] is the most that disjoint edges among the first i give.
        edges.sort(key=lambda term: term[0][1])
        ends = [end for (_, end), _ in edges]
        best: list[Array] = [np.zeros(len(choices), exact)]
        is_chosen = {colour: is_odd.take(choices & mask) for colour, mask in bit.items()}
        for edge, coefficient in edges:
            gain = is_chosen.get(self.spell(edge), 1) * coefficient
            best.append(np.maximum(best[-1], best[bisect_right(ends, edge[0])] + gain))
        left = best[-1]
        for parity, coefficient in watched(parities):
            left = left + is_odd.take(choices & sum(bit[colour] for colour in parity)) * coefficient
        require(int(left.max()) <= rhs, "a hull cut removes an integer solution")
        return Row(edges, parities, rhs)

    def span(self, word: Any) -> range:
        index = integer(word, "a word's index", 0, len(self.starts) - 2)
        return range(self.starts[index], self.starts[index + 1])

    def position(self, word: range, offset: Any) -> int:
        require(integer(offset, "a position") < len(word), OFF_WORD)
        return word[offset]

    def edge(self, word: range, edge: Any) -> Edge:
        offset, length = listed(edge, "an edge", 2)
        start = self.position(word, offset)
        require(start + integer(length, "an edge's length", 2, MAX_TOKEN_LENGTH) <= word.stop, OFF_WORD)
        return start, start + length

    def spell(self, edge: Edge) -> bytes:
        return self.words.text[edge[0] : edge[1]]

    def colour_of(self, edge: Edge) -> Parity:
        """The t of an edge's colour. A row may reward only listed colours, since only those are sure to be priced."""
        colour = self.alone.get(self.spell(edge))
        if colour is None:
            raise Rejected(f"{OFF_WORD}: an edge spells no listed colour")
        return colour

    def colour(self, index: Any) -> bytes:
        return self.colours[integer(index, "a colour's index", 0, len(self.colours) - 1)]

    def parity(self, indices: Any) -> Parity:
        return frozenset(map(self.colour, listed(indices, "a set of colours")))


@cache
def _choices(colours: int, exact: type) -> tuple[Array, Array]:
    """Each choice of so many colours as a bit mask, and for each mask 1 if it has an odd number of bits, else 0."""
    choices = np.arange(1 << colours)
    return choices, (np.bitwise_count(choices) & 1).astype(np.int64).astype(exact)
