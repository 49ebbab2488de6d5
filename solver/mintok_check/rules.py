"""Rebuilding a cut from its witness. Every row returned holds for every vocabulary and segmentation.

f is 1 for an edge that the segmentation uses. The parity of a set of colours is 1 where the vocabulary holds an odd
number of them; that of a single colour is its t.
"""

from bisect import bisect_right
from collections import Counter
from itertools import accumulate
from typing import Any, NamedTuple

from mintok_check.fields import MAX_NUMBER, Rejected, integer, listed, require
from mintok_check.words import Words

MAX_HULL_COLOURS = 14
MAX_HULL_EDGES = 1000
OFF_WORD = "a witness does not match its word"

Edge = tuple[int, int]  # its first position, and the position after its last
Parity = frozenset[bytes]


class Row(NamedTuple):
    """The sum of coefficient * variable, over both lists, is at most rhs. No edge has a negative coefficient."""

    edges: list[tuple[Edge, int]]
    parities: list[tuple[Parity, int]]
    rhs: int


class Rules:
    def __init__(self, words: Words, colours: list[bytes]) -> None:
        self.words = words
        self.colours = colours
        self.listed_colours = set(colours)

    def rebuild(self, witness: Any) -> Row:
        match witness:
            case ["same-colour", word, position, colour]:
                return self.same_colour(self.span(word), position, self.colour(colour))
            case ["link", word, longest, list(positions), list(edges)]:
                return self.link(self.span(word), integer(longest, "a link's longest edge"), positions, edges)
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
        starts = range(max(word.start, position - length + 1), min(position, word.stop - length) + 1)
        edges = [((start, start + length), 1) for start in starts if self.words.text.startswith(colour, start)]
        require(edges, OFF_WORD)
        return Row(edges, [(frozenset([colour]), -1)], 0)

    def link(self, word: range, longest: int, offsets: list[Any], named: list[Any]) -> Row:
        """Add the cover rows of the positions P and the rows f <= t of the named edges, and let m be an edge's
        coefficient in the sum. Then s = |P| + sum(t) - sum(2 * floor(m / 2) * f) is at least 0, and has the parity of
        |P| + sum(t). So s is at least that parity. Terms of edges over `longest` bytes are left out, which is weaker.
        """
        positions = [self.position(word, offset) for offset in offsets]
        require(positions, "a link has no position")
        edges = [self.edge(word, edge) for edge in named]
        colours = [self.colour_of(edge) for edge in edges]
        low, high = max(word.start, min(positions) - longest + 1), min(word.stop, max(positions) + longest)
        before = dict(enumerate(accumulate(map(positions.count, range(low, high)), initial=0), low))
        times_named = Counter(edges)
        terms = [
            ((start, end), met & ~1)
            for start in range(low, min(max(positions) + 1, high))
            for end in range(start + 2, min(start + longest, high) + 1)
            if (met := before[end] - before[start] + times_named.get((start, end), 0)) >= 2
        ]
        odd = len(positions) % 2
        parities = [(frozenset([colour]), -1) for colour in colours]
        parities.append((frozenset(colour for colour in colours if colours.count(colour) % 2), -1 if odd else 1))
        return Row(terms, parities, len(positions) - odd)

    def cycle(self, arcs: list[Any]) -> Row:
        """An even arc has the length x and an odd arc 1 - x. Each colour is met an even number of times, so the x
        sum to an even number. With an odd number of odd arcs, the lengths then sum to an odd one: at least 1.
        """
        terms, odd_arcs = [], 0
        unmatched: Parity = frozenset()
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
        pairs = []
        for step in steps:
            word, first, second = listed(step, "a step", 3)
            one, other = self.edge(self.span(word), first), self.edge(self.span(word), second)
            require(one != other and one[0] < other[1] and other[0] < one[1], f"{OFF_WORD}: its edges do not overlap")
            pairs.append((one, other))
        for (_, arriving), (leaving, _) in zip(pairs, pairs[1:] + pairs[:1], strict=True):
            require(self.spell(arriving) == self.spell(leaving), "a cycle does not close")
        colours = [(frozenset([self.colour_of(one)]), -1) for one, _ in pairs]
        return Row([(edge, 1) for pair in pairs for edge in pair], colours, len(steps) // 2)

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
        bit = {colour: 1 << index for index, colour in enumerate({c for parity, _ in parities for c in parity})}
        require(len(bit) <= MAX_HULL_COLOURS and len(edges) <= MAX_HULL_EDGES, "a hull cut is too large")
        choices = range(1 << len(bit))

        # best[i][choice] is the most that disjoint edges among the first i give.
        edges.sort(key=lambda term: term[0][1])
        ends = [end for (_, end), _ in edges]
        best = [[0] * len(choices)]
        for (start, end), coefficient in edges:
            needs = bit.get(self.spell((start, end)), 0)
            options = zip(choices, best[-1], best[bisect_right(ends, start)], strict=True)
            best.append(
                [
                    rest + coefficient if choice & needs == needs and rest + coefficient > without else without
                    for choice, without, rest in options
                ]
            )
        left = best[-1]
        for parity, coefficient in parities:
            mask = sum(bit[colour] for colour in parity)
            left = [side + coefficient if (choice & mask).bit_count() & 1 else side for choice, side in enumerate(left)]
        require(max(left) <= rhs, "a hull cut removes an integer solution")
        return Row(edges, parities, rhs)

    def span(self, word: Any) -> range:
        index = integer(word, "a word's index", 0, len(self.words.counts) - 1)
        return range(self.words.starts[index], self.words.starts[index + 1])

    def position(self, word: range, offset: Any) -> int:
        require(integer(offset, "a position") < len(word), OFF_WORD)
        return word[offset]

    def edge(self, word: range, edge: Any) -> Edge:
        offset, length = listed(edge, "an edge", 2)
        start = self.position(word, offset)
        require(start + integer(length, "an edge's length", 2) <= word.stop, OFF_WORD)
        return start, start + length

    def spell(self, edge: Edge) -> bytes:
        return self.words.text[edge[0] : edge[1]]

    def colour_of(self, edge: Edge) -> bytes:
        """A row may reward only listed colours, since only those are sure to be enumerated."""
        require(self.spell(edge) in self.listed_colours, f"{OFF_WORD}: an edge spells no listed colour")
        return self.spell(edge)

    def colour(self, index: Any) -> bytes:
        return self.colours[integer(index, "a colour's index", 0, len(self.colours) - 1)]

    def parity(self, indices: Any) -> Parity:
        return frozenset(map(self.colour, listed(indices, "a set of colours")))
