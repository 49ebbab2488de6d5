"""Choosing the *working edges*, and carrying the last solution over to them.

Most edges of the working set's colours carry no flow and cost far more in cover multipliers than they gain. The LP
does not miss them, so they get no column until the multipliers bring them near to a profit. The bound prices them all.
"""

import itertools
from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints, mapped_copy, mapped_zeros
from mintok.blocks.block import Blocks
from mintok.kernel import kernel
from mintok.lp.model import Fixings, Model, Problem, Solution, build_model
from mintok.lp.pricing import Charges, EdgeCharges
from mintok.lp.rows import Cuts
from mintok.parallel import Workers
from mintok.problem.matches import Edges, Matches, match
from mintok.problem.objective import Objective

# As a margin, this keeps every edge.
ALL_EDGES = 1e30
# An edge stays in any case while its flow is above this share of the margin. Less is the engine's noise.
FLOW_SHARE = 0.1


class _Working(NamedTuple):
    edges: Edges
    gain: Floats
    flow: Floats
    link: Floats

    def arrays(self) -> tuple[Floats, ...]:
        return *self.edges, self.gain, self.flow, self.link

    def first(self, count: int) -> "_Working":
        start, end, colour, *others = (array[:count] for array in self.arrays())
        return _Working(Edges(start, end, colour), *others)


def sift(
    problem: Problem,
    colours: Ints,
    cuts: Cuts,
    blocks: Blocks,
    fixings: Fixings,
    last: Solution,
    margin: float,
    precision: type,
    workers: Workers,
) -> tuple[Model, Solution]:
    """The model on the edges that have flow in `last` or lose less than `margin` tokens for each copy of their word,
    and a copy of `last` on its columns.
    """
    colours, reward = blocks.working_set(colours, *fixings, last.columns.colours, last.choice)
    objective, matches = blocks.index.objective, match(problem.index, colours, workers)
    multipliers = last.multipliers._replace(cover=mapped_copy(last.multipliers.cover, precision))
    charges = Charges.of(cuts, multipliers.cuts, objective.positions).edges
    nothing: Floats = np.empty(0, precision)
    old = _Working(
        last.columns.edges, nothing, last.flow.astype(precision, copy=False), last.link.astype(precision, copy=False)
    )

    def sift_part(part: tuple[int, int]) -> _Working:
        first, end = objective.word_start[list(part)]
        first_old, count, size = int(np.searchsorted(old.edges.start, np.int32(first))), 3 * int(end - first), -1
        while count > size:
            size = count
            new = _Working(Edges(*np.empty((3, size), np.int32)), *np.empty((3, size), precision))
            count = _sift(objective, matches, multipliers.cover, charges, margin, old, first_old, new, *part)
        return new.first(count)

    # The pages of the room that goes unused are never touched, and so take no memory.
    room, count, parts = int(matches.occurrences.sum()), 0, objective.parts()
    flow = mapped_zeros(room + len(colours) + len(cuts.variable), precision)
    new = _Working(Edges.empty(room), mapped_zeros(room, precision), flow, mapped_zeros(room, precision))

    def place(placed: tuple[_Working, int]) -> None:
        for whole, part in zip(new.arrays(), placed[0].arrays(), strict=True):
            whole[placed[1] :][: len(part)] = part

    for first in range(0, len(parts), 4 * workers.threads):
        sifted = workers.map(sift_part, parts[first : first + 4 * workers.threads])
        *firsts, count = itertools.accumulate((len(part.gain) for part in sifted), initial=count)
        workers.map(place, zip(sifted, firsts, strict=True))
    new = new.first(count)
    model = build_model(problem, new.edges, new.gain, colours, cuts, fixings, blocks)._replace(reward=reward)
    values = flow[: model.columns.size]
    values[count:] = np.maximum(last.values_of(model.columns._replace(edges=Edges.empty(0)).variables()), model.lower)
    return model, Solution(model.columns, values, new.link, multipliers, tuning=last.tuning)


@kernel
def _sift(
    objective: Objective,
    matches: Matches,
    cover: Floats,
    charges: EdgeCharges,
    margin: float,
    old: _Working,
    next_old: int,
    new: _Working,
    low: int,
    high: int,
) -> int:
    """Write these words' working edges while there is room, and return how many there are."""
    origin = objective.word_start[low]
    before = np.zeros(objective.word_start[high] - origin + 1)
    for offset in range(len(before) - 1):
        before[offset + 1] = before[offset] + cover[origin + offset]
    chain = np.empty(1 << 16, np.int32)
    count, olds = 0, len(old.flow)
    for start in range(origin, objective.word_start[high]):
        colour, depth = matches.longest_at[start], 0
        while colour >= 0:
            chain[depth], colour = colour, matches.shorter[colour]
            depth += 1
        copies = float(objective.counts[objective.word_of[start]])
        for level in range(depth - 1, -1, -1):
            length = matches.length[chain[level]]
            end, gain = start + length, copies * (length - 1)
            profit = gain - (before[end - origin] - before[start - origin])
            if len(charges.amount) and charges.first[start] + length - 2 < charges.first[start + 1]:
                profit -= charges.amount[charges.first[start] + length - 2]
            while next_old < olds and (
                old.edges.start[next_old] < start
                or (old.edges.start[next_old] == start and old.edges.end[next_old] < end)
            ):
                next_old += 1
            is_old = next_old < olds and old.edges.start[next_old] == start and old.edges.end[next_old] == end
            flow = old.flow[next_old] if is_old else 0.0
            if copies and (flow > FLOW_SHARE * margin or profit > -margin * copies):
                if count < len(new.flow):
                    new.edges.start[count], new.edges.end[count], new.edges.colour[count] = start, end, chain[level]
                    new.gain[count], new.flow[count] = gain, flow
                    # A new edge's link row starts at the price that keeps the edge from looking profitable.
                    new.link[count] = old.link[next_old] if is_old else max(profit, 0.0)
                count += 1
    return count
