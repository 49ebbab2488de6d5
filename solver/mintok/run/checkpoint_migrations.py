"""Reading the checkpoints of earlier versions. Those of 2 and 3 differ from today's in how they keep blocks."""

from typing import Any

import numpy as np

from mintok.arrays import Bytes, Float64s, Int32s, Int64s, Ints, owners
from mintok.blocks.block import BLOCK_RULE, Block
from mintok.kernel import kernel
from mintok.lp.bound import Proof, pack
from mintok.lp.model import Columns, Fixings, Multipliers, Solution
from mintok.lp.relaxation import Relaxation
from mintok.lp.rows import Cuts, Witnesses
from mintok.lp.variables import FIRST_COLOUR, FIRST_PAIR, Pairs
from mintok.problem.index import LENGTH_BITS, Index, length_of, start_of
from mintok.problem.matches import Edges
from mintok.search.pool import PooledRelaxation

# The codes of the rules that version 1 knew.
SAME_COLOUR, LINK, CYCLE, OVERLAP_CYCLE, HULL = range(1, 6)


def with_blocks_apart(held: Relaxation | PooledRelaxation | None) -> Relaxation | PooledRelaxation | None:
    """Versions 2 and 3 kept each block among the cuts, as a row with no terms."""
    relaxation = held.relaxation() if isinstance(held, PooledRelaxation) else held
    if relaxation is None or BLOCK_RULE not in relaxation.cuts.witnesses.rule:
        return held
    rule, start, numbers = relaxation.cuts.witnesses
    blocks = tuple(Block.read(numbers[start[row] : start[row + 1]]) for row in np.flatnonzero(rule == BLOCK_RULE))
    return relaxation.keeping_cuts(np.flatnonzero(rule != BLOCK_RULE))._replace(blocks=blocks)


class FirstVersion:
    """Version 1 numbered the colours by falling gain, and in a tie as a depth-first search met them. Edges came first
    among the variables, colour by colour; then came the colours, and then a list of pairs.
    """

    def __init__(self, index: Index, outline: dict[str, Any], arrays: dict[str, Any]) -> None:
        self._index, self._outline, self._arrays = index, outline, arrays
        objective = index.objective
        every = np.arange(objective.positions)
        room = np.minimum(objective.word_at(every)[1] - every, index.longest)
        edges, self._sizes, occurrences = _search_substrings(objective.text, room, objective.count_at(every))
        first = np.cumsum(self._sizes) - self._sizes
        gain = np.where(occurrences >= index.min_count, occurrences * (length_of(edges[first]) - 1), 0.0)
        order = np.argsort(-gain, kind="stable")
        self._edges, self._first, self._sizes = edges, first[order], self._sizes[order]
        self._ends = np.cumsum(self._sizes)
        self.pairs = Pairs()
        self._pair_variables = self.pairs.variables(self._colours(self._read(outline["parity_colours"])).reshape(-1, 2))
        self._converted: dict[str, Any] = {}

    def incumbent(self) -> Int64s:
        return np.sort(self._colours(self._read(self._outline["incumbent"])))

    def node(self, record: dict[str, Any]) -> dict[str, Any]:
        """The fields of a `Node`. Version 1 had no stage for pricing."""
        node = record | {"stage": record["stage"] + 1, "held": None}
        del node["children"]
        node["fixings"] = Fixings(*(np.sort(self._colours(part)) for part in self._read(record["fixings"])))
        if record["colour"] >= 0:
            node["colour"] = self._colours(np.array([record["colour"]])).item()
        if record["proof"]:
            node["proof"] = self._proof(*self._read(record["proof"]))
        if relaxation := node.pop("relaxation"):
            # Siblings share theirs.
            if (key := str(relaxation)) not in self._converted:
                self._converted[key] = self._relaxation(*self._read(relaxation))
            node["held"] = self._converted[key]
        return node

    def _read(self, outline: Any) -> Any:
        if not isinstance(outline, dict):
            return outline
        return self._arrays[outline["array"]] if "array" in outline else list(map(self._read, outline["fields"]))

    def _colours(self, old: Ints) -> Int64s:
        distinct, which = np.unique(old.astype(np.int64), return_inverse=True)
        return self._index.colours_at(self._edges[self._first[distinct]])[which]

    def _variables(self, old: Ints) -> Int64s:
        new, first_colour, first_pair = old.astype(np.int64), len(self._edges), len(self._edges) + len(self._first)
        edges, pairs = old[old < first_colour], old[old >= first_pair]
        colour = np.searchsorted(self._ends, edges, side="right")
        new[old < first_colour] = self._edges[self._first[colour] + edges - (self._ends - self._sizes)[colour]]
        is_colour = (old >= first_colour) & (old < first_pair)
        new[is_colour] = FIRST_COLOUR + self._colours(old[is_colour] - first_colour)
        new[old >= first_pair] = self._pair_variables[pairs - first_pair]
        return new

    def _witnesses(self, rule: Ints, start: Ints, old: Ints) -> Witnesses:
        row = owners(start)
        kind, place, numbers = rule[row], np.arange(len(old)) - start[row], old.astype(np.int64)
        is_variable = (kind == OVERLAP_CYCLE) | (kind == HULL) & (place % 2 == 1)
        is_variable |= (kind == LINK) & (place >= 2) & (place < 4)
        numbers[is_variable] = self._variables(old[is_variable])
        is_colour, is_arc = (kind == SAME_COLOUR) & (place == 1), kind == CYCLE
        numbers[is_colour] = self._colours(old[is_colour])
        numbers[is_arc] = 2 * self._variables(old[is_arc] >> 1) + (old[is_arc] & 1)
        return Witnesses(rule, start, numbers)

    def _proof(self, scale: int, cover: Float64s, witnesses: list[Ints], cuts: Float64s, budget: int) -> Proof:
        return Proof(scale, _pack(cover), self._witnesses(*witnesses), _pack(cuts), budget)

    def _relaxation(
        self, colours: Ints, idle: Ints, cuts: list[Any], cut_idle: Ints, solution: list[Any]
    ) -> Relaxation:
        start, variable, coefficient, rhs, witnesses = cuts
        rows = Cuts(start, self._variables(variable), coefficient, rhs, self._witnesses(*witnesses))
        order = np.argsort(colours := self._colours(colours))
        return Relaxation(colours[order], idle[order], rows, cut_idle, self._solution(*solution))

    def _solution(
        self, columns: Ints, values: Float64s, link: Float64s, multipliers: list[Any], saving: float, settled: bool
    ) -> Solution:
        order = np.argsort(variables := self._variables(columns))
        edges, colours, pairs = np.split(
            variables[order], np.searchsorted(variables[order], [FIRST_COLOUR, FIRST_PAIR])
        )
        colours, start = colours - FIRST_COLOUR, start_of(edges)
        colour = np.searchsorted(colours, self._index.colours_at(edges))
        places = Edges(*(column.astype(np.int32) for column in (start, start + length_of(edges), colour)))
        link = link[order[: len(edges)]]
        return Solution(
            Columns(places, colours, pairs), values[order], link, Multipliers(*multipliers), saving, settled
        )


def _pack(numbers: Float64s) -> Ints:
    """Version 1 kept whole numbers as floats, which could pass 2**63."""
    return pack(numbers.astype(np.int64)) if numbers.max(initial=0) < 2.0**63 else numbers


@kernel
def _search_substrings(text: Bytes, room: Int64s, count: Float64s) -> tuple[Int64s, Int32s, Float64s]:
    """The edges, colour by colour in the order met; and for each colour, its number of edges and its occurrences."""
    edges = np.empty(room.sum() - len(room), np.int64)
    sizes, occurrences = np.empty(len(edges), np.int32), np.empty(len(edges))
    order, spare = np.arange(len(text)), np.empty(len(text), np.int64)
    bucket, seen = np.zeros(256, np.int64), np.empty(256, np.int64)
    colours = listed = 0
    groups = [(0, len(text), 0)]
    while len(groups):
        low, high, length = groups.pop()
        total, growing, distinct = 0.0, 0, 0
        for position in order[low:high]:
            total += count[position]
            if length >= 2:
                edges[listed] = position << LENGTH_BITS | length
                listed += 1
            if length < room[position]:
                spare[growing] = position
                growing += 1
                if bucket[text[position + length]] == 0:
                    seen[distinct] = text[position + length]
                    distinct += 1
                bucket[text[position + length]] += 1
        if length >= 2:
            sizes[colours], occurrences[colours] = high - low, total
            colours += 1
        for byte in seen[:distinct]:
            size, bucket[byte] = bucket[byte], low
            groups.append((low, low + size, length + 1))
            low += size
        for position in spare[:growing]:
            order[bucket[text[position + length]]] = position
            bucket[text[position + length]] += 1
        for byte in seen[:distinct]:
            bucket[byte] = 0
    return edges, sizes[:colours], occurrences[:colours]
