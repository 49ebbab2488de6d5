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

    def within(self, part: slice) -> "_Working":
        start, end, colour, *others = (array[part] for array in self.arrays())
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
        within = old.within(slice(*np.searchsorted(old.edges.start, np.array([first, end], np.int32))))
        count, size = 3 * int(end - first), -1
        while count >= size:
            size = count + 1
            new = _Working(Edges(*np.empty((3, size), np.int32)), *np.empty((3, size), precision))
            count = _sift(objective, matches, multipliers.cover, charges, margin, within, new, first, end)
        return new.within(slice(size - count, size))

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
    new = new.within(slice(count))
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
    new: _Working,
    origin: int,
    finish: int,
) -> int:
    """Write the working edges of these positions at the end of `new`, while there is room. Return how many there are.

    It goes backwards, as the chains of `matches` do, and writes each edge before it knows whether the edge stays. A
    processor would often mispredict a branch there.
    """
    after = np.zeros(finish - origin + 1)  # by boundary: the sum of the cover multipliers from there on
    count, last_old, size = 0, len(old.flow) - 1, len(new.flow)
    for start in range(finish - 1, origin - 1, -1):
        at, offset = np.uint64(start), np.uint64(start - origin)
        after[offset] = after[offset + np.uint64(1)] + cover[at]
        colour, copies = matches.longest_at[at], float(objective.counts[np.uint32(objective.word_of[at])])
        while colour >= 0:
            length = matches.length[np.uint32(colour)]
            end, gain = start + length, copies * (length - 1)
            profit = gain - (after[offset] - after[np.uint64(end - origin)])
            if len(charges.amount) and charges.first[at] + length - 2 < charges.first[start + 1]:
                profit -= charges.amount[charges.first[at] + length - 2]
            # A new edge's link row starts at the price that keeps the edge from looking profitable.
            flow, link, key = 0.0, max(profit, 0.0), start << 32 | end
            while last_old >= 0:
                place = np.uint64(last_old)
                old_key = np.int64(old.edges.start[place]) << 32 | old.edges.end[place]
                if old_key <= key:
                    is_old = old_key == key
                    flow, link = old.flow[place] * is_old, old.link[place] * is_old + link * (not is_old)
                    last_old -= is_old
                    break
                last_old -= 1
            place = np.uint64(max(size - 1 - count, 0))
            new.edges.start[place], new.edges.end[place], new.edges.colour[place] = start, end, colour
            new.gain[place], new.flow[place], new.link[place] = gain, flow, link
            count += (copies > 0) & ((flow > FLOW_SHARE * margin) | (profit > -margin * copies))
            colour = matches.shorter[np.uint32(colour)]
    return count
