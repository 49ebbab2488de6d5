"""The brute-force search of Alex Nichol's Finding Optimal Tokenizers: a small LP over a few words' integer solutions.

Given the colours, a word's fractional edges fall into *components* that do not overlap. For one, two or three
components, the LP looks for a and b, not negative, so that a * f - b * t <= rhs holds for every integer solution and
not for the point.
"""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array

from mintok.arrays import Floats, Ints
from mintok.cuts.family import CutFamily
from mintok.cuts.hull_rule import HULL, hull_cut
from mintok.lp.highs.library import solve_program
from mintok.lp.matrix import Program
from mintok.lp.point import Point
from mintok.lp.rows import Cut, Cuts
from mintok.lp.variables import FIRST_COLOUR
from mintok.parameters import CutParameters
from mintok.problem.matches import overlapping_runs

# Enumeration doubles with each colour, and nearly so with each edge. The checker allows more of both.
MAX_COLOURS = 7
MAX_COMPONENT_EDGES = 12
# For each size of group, the LPs of one round.
MAX_GROUPS = 120
MAX_COPIES = 20
# The LP's coefficients are at most 1 on the edges. They are multiplied by one of these and rounded.
SCALES = (1, 2, 3, 4, 6, 12, 60)
# A small charge on each coefficient keeps idle terms out of the row.
TERM_COST = 1e-3


class _Component:
    """Overlapping fractional edges. Words with the same edges and the same f share one component, as its copies."""

    def __init__(self, edges: Sequence[tuple[int, int, int, float]], fractional: set[int]) -> None:
        self.spans = [edge[:2] for edge in edges]
        self.edge_colours = np.array([edge[2] for edge in edges])
        self.flow = np.array([edge[3] for edge in edges])
        self.colours = sorted(fractional.intersection(self.edge_colours.tolist()))
        self.copies: list[list[int]] = []  # the edges of each, the most frequent word first
        self.count = 0.0

    @cached_property
    def solutions(self) -> tuple[Ints, Ints]:
        """Each choice of the colours, as bits, with each set of disjoint edges that it allows and that cannot grow."""
        packings: list[tuple[list[int], int]] = [([], 0)]
        for edge, (start, end) in enumerate(self.spans):
            packings += [([*used, edge], end) for used, reach in packings if reach <= start]
        uses = np.array([[edge in used for edge in range(len(self.spans))] for used, _ in packings], np.int64)
        starts, ends = np.array(self.spans).T
        blocked = uses @ ((starts[:, None] < ends) & (starts < ends[:, None])) > 0
        banned_bits = 1 - _choices(len(self.colours))
        missing = banned_bits @ (np.array(self.colours)[:, None] == self.edge_colours)
        choice, packing = np.nonzero((missing @ uses.T == 0) & ((1 - missing) @ ~blocked.T == 0))
        return choice, uses[packing]


Group = tuple[_Component, ...]


def separate(point: Point, tolerance: float, parameters: CutParameters) -> Cuts:
    # A round can try only some of a book's groups, so each round draws others.
    draw = random.Random(point.model.cuts.size + len(point.fractional_edges))
    return Cuts.of(cut for group in _groups(_components(point), draw) for cut in _cut_off(point, group, tolerance))


def _components(point: Point) -> list[_Component]:
    chosen, fractional = point.fractional_edges, set(point.colours[point.is_fractional].tolist())
    start, end, place = point.edges.take(chosen)
    ids, colour = point.edges.ids(chosen), point.colours[place]
    bounds = overlapping_runs(start, end)
    sizes = np.diff(bounds)
    first, sizes = (array[(sizes > 1) & (sizes <= MAX_COMPONENT_EDGES)] for array in (bounds[:-1], sizes))
    counts = point.objective.count_at(start[first])
    edges = list(zip(start.tolist(), end.tolist(), colour.tolist(), point.flow[chosen].round(3).tolist(), strict=True))
    components: dict[object, _Component] = {}
    for index in np.argsort(-counts, kind="stable"):
        span, origin = slice(first[index], first[index] + sizes[index]), edges[first[index]][0]
        shape = tuple((left - origin, right - origin, *rest) for left, right, *rest in edges[span])
        if shape not in components:
            components[shape] = _Component(shape, fractional)
        components[shape].copies.append(ids[span].tolist())
        components[shape].count += counts[index]
    return [component for component in components.values() if 0 < len(component.colours) <= MAX_COLOURS]


def _groups(components: list[_Component], draw: random.Random) -> Iterator[Group]:
    """Components that share just one colour can disagree on nothing, so a group needs a cycle of shared colours."""

    def drawn(options: list[_Component]) -> list[_Component]:
        return sorted(options, key=lambda component: draw.expovariate(component.count))

    components = drawn(components)
    holding: defaultdict[int, dict[int, list[_Component]]] = defaultdict(dict)
    for component in components:
        for one, other in itertools.permutations(component.colours, 2):
            holding[one].setdefault(other, []).append(component)

    def pairs(component: _Component) -> Iterator[Group]:
        for one, other in itertools.combinations(component.colours, 2):
            yield from ((component, partner) for partner in holding[one][other][:4])

    def triples(component: _Component) -> Iterator[Group]:
        for one, other in itertools.combinations(component.colours, 2):
            thirds = (third for third in holding[one] if third in holding[other] and third not in component.colours)
            for third in itertools.islice(thirds, 4):
                yield component, holding[one][third][0], holding[other][third][0]

    def distinct(groups: Iterator[Group]) -> Iterator[Group]:
        seen = set()
        for group in groups:
            named = frozenset(group)
            if len(named) == len(group) and named not in seen and len(_colours(group)) <= MAX_COLOURS:
                seen.add(named)
                yield group

    yield from ((component,) for component in components[:MAX_GROUPS])
    for around in (pairs, triples):
        yield from itertools.islice(distinct(itertools.chain.from_iterable(map(around, components))), MAX_GROUPS)


def _colours(group: Group) -> list[int]:
    return sorted({colour for component in group for colour in component.colours})


def _choices(colours: int) -> Ints:
    """Every vector of that many zeros and ones, in binary order."""
    return np.arange(1 << colours)[:, None] >> np.arange(colours) & 1


def _cut_off(point: Point, group: Group, tolerance: float) -> Iterator[Cut]:
    point.workers.check()
    colours = _colours(group)
    choices = _choices(len(colours))
    own_choices = [choices[:, np.searchsorted(colours, p.colours)] @ (1 << np.arange(len(p.colours))) for p in group]
    choice = point.choice[np.searchsorted(point.colours, colours)]
    values = np.concatenate([*(component.flow for component in group), -choice])
    found = _most_violated(group, choices, own_choices, values)
    if found is None:
        return
    edges = len(values) - len(colours)
    for scale in SCALES:
        whole = np.rint(found * scale).astype(np.int64)
        # The right-hand side is counted afresh in integers, so the row is valid whatever the LP returned.
        left, first = -choices @ whole[edges:], 0
        for component, own_choice in zip(group, own_choices, strict=True):
            allowed_by, uses = component.solutions
            most = np.zeros(1 << len(component.colours), np.int64)
            np.maximum.at(most, allowed_by, uses @ whole[first : first + len(component.spans)])
            left, first = left + most[own_choice], first + len(component.spans)
        rhs = int(left.max())
        if whole @ values - rhs > tolerance * scale:
            yield from _rows(point, group, colours, [*whole[:edges].tolist(), *(-whole[edges:]).tolist()], rhs)
            return


def _most_violated(group: Group, choices: Ints, own_choices: list[Ints], values: Floats) -> Floats | None:
    """The LP's a and b. Its other columns are the right-hand side, and each component's most under each choice."""
    terms, edges = len(values), len(values) - choices.shape[1]
    columns = terms + 1 + sum(1 << len(component.colours) for component in group)
    totals = np.zeros((len(choices), columns))
    totals[:, edges:terms], totals[:, terms] = -choices, -1
    blocks, first_edge, first_most = [totals], 0, terms + 1
    for component, own_choice in zip(group, own_choices, strict=True):
        allowed_by, uses = component.solutions
        totals[np.arange(len(choices)), first_most + own_choice] = 1
        block = np.zeros((len(uses), columns))
        block[:, first_edge : first_edge + len(component.spans)] = uses
        block[np.arange(len(uses)), first_most + allowed_by] = -1
        blocks.append(block)
        first_edge, first_most = first_edge + len(component.spans), first_most + (1 << len(component.colours))
    dense = np.vstack(blocks)
    cost = np.concatenate([TERM_COST - values, [1.0], np.zeros(columns - terms - 1)])
    upper = np.where(np.arange(columns) < edges, 1.0, edges)
    matrix = csc_array(dense)
    program = Program(cost, np.zeros(columns), upper, np.full(len(dense), -np.inf), np.zeros(len(dense)), matrix)
    outcome = solve_program(program, {"solver": "simplex", "presolve": "off"})
    return np.maximum(outcome.values[:terms], 0.0) if outcome.optimal and outcome.objective < -1e-6 else None


def _rows(point: Point, group: Group, colours: list[int], coefficients: list[int], rhs: int) -> Iterator[Cut]:
    """The row on the components' most frequent copies, and again with each other copy in its component's place."""
    leading = [component.copies[0] for component in group]
    variants = [leading]
    for index, component in enumerate(group):
        variants += [[*leading[:index], copy, *leading[index + 1 :]] for copy in component.copies[1:MAX_COPIES]]
    for copies in variants:
        variables = itertools.chain(*copies, (FIRST_COLOUR + colour for colour in colours))
        terms = {variable: value for variable, value in zip(variables, coefficients, strict=True) if value}
        yield hull_cut(terms, rhs)


FAMILY = CutFamily("hull", separate, first_stage=1, rules=(HULL,))
