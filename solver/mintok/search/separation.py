"""Tightening a node's LP: with the rows of the cut families, a researcher's own among them, and with blocks."""

import functools
import math
import numbers
from collections.abc import Iterable, Sequence

import numpy as np

from mintok.arrays import Int64s, members
from mintok.blocks.revising import Master, revise
from mintok.cuts import find_rule, load_family
from mintok.cuts.family import CutFamily, Rule
from mintok.errors import InputError
from mintok.lp.point import NEGLIGIBLE, Point
from mintok.lp.relaxation import Relaxation
from mintok.lp.rows import NO_RULE, Cut, Cuts
from mintok.lp.variables import FIRST_PAIR
from mintok.parameters import Parameters
from mintok.search.options import OwnSeparator, name_of
from mintok.search.stages import PRICING, STAGES

MAX_COEFFICIENT = 2**20
# A solution that is optimal has no noise, so its tolerance is no coarser than this in any stage.
SETTLED_TOLERANCE = 0.01
# In a large text, the words are ranked by their count times a chance from here to 1.
MIN_CHANCE = 0.2
# The LP has room for `CutParameters.max_terms` terms in its cuts, and this many for each edge. That keeps a long run
# within its memory.
TERMS_PER_EDGE = 0.5
# A larger LP has longer rounds, so its cuts can be sought in more words: in proportion, up to a limit for the memory.
EDGES_OF_PLAIN_FOCUS = 5_000_000
MOST_WIDENING = 4


class Separation:
    """A family given by name is built in. Any other sees the whole point, never rests, and has its rows checked."""

    def __init__(self, families: Sequence[str | OwnSeparator], parameters: Parameters) -> None:
        self.families, self.parameters = families, parameters

    def add_cuts(self, relaxation: Relaxation, point: Point, stage: int) -> Relaxation:
        """With the new cuts of the families that run in this stage, and the colours that the cuts' rules ask for."""
        found = self._separate(point, stage)
        if not found.size:
            return relaxation
        relaxation = relaxation.adding(found)
        witnesses = relaxation.cuts.witnesses
        for rule in _rules_of(relaxation.cuts):
            if rule.colours:
                rows = np.flatnonzero(witnesses.rule == rule.code)
                relaxation = relaxation.admitting(rule.colours(witnesses.take(rows)))
        return relaxation

    def lifetimes(self, cuts: Cuts) -> Int64s:
        """For each cut, after how many idle rounds it leaves the LP."""
        lifetimes = np.full(cuts.size, self.parameters.cuts.idle_rounds)
        for rule in _rules_of(cuts):
            if rule.idle_rounds is not None:
                lifetimes[cuts.witnesses.rule == rule.code] = rule.idle_rounds
        return lifetimes

    def _separate(self, point: Point, stage: int) -> Cuts:
        parameters = self.parameters.cuts
        tolerance = min(STAGES[stage].tolerance, SETTLED_TOLERANCE if point.solution.settled else math.inf)
        tolerance *= self.parameters.stages.tolerance_scale
        room = parameters.max_terms + int(TERMS_PER_EDGE * point.edges.size) - len(point.model.cuts.variable)
        has_built_in = any(isinstance(given, str) for given in self.families)
        widening = min(max(point.edges.size / EDGES_OF_PLAIN_FOCUS, 1), MOST_WIDENING)
        focused = _focus(point, int(widening * parameters.max_fractional_edges)) if has_built_in else point
        found = []
        for given in self.families:
            family = load_family(given) if isinstance(given, str) else _as_family(given)
            if stage < family.first_stage:
                continue
            point.workers.check()
            if not isinstance(given, str):
                found.append(_unverified(family.separate(point, tolerance, parameters), point))
            elif room > 0:
                found.append(family(focused, tolerance, parameters))
                room -= len(found[-1].variable)
        return Cuts.join(found)


def add_blocks(relaxation: Relaxation, point: Point, stage: int) -> Relaxation:
    """With the blocks that this point calls for."""
    if stage == PRICING:
        return relaxation
    master = Master(
        index=point.index,
        price=point.solution.multipliers.budget,
        colours=point.colours,
        choice=point.choice,
        fractional=point.colours[point.is_fractional],
        noise=NEGLIGIBLE,
        fixed=np.concatenate(point.model.fixings),
    )
    return functools.reduce(Relaxation.with_block, revise(point.model.blocks, master, point.workers), relaxation)


def _rules_of(cuts: Cuts) -> list[Rule]:
    return [find_rule(code) for code in np.flatnonzero(np.bincount(cuts.witnesses.rule)).tolist() if code != NO_RULE]


def _focus(point: Point, max_fractional_edges: int) -> Point:
    """In a large text, show only the most frequent words. The LP escapes a cut in a rare word at little cost."""
    objective, sample = point.objective, point.flow[:: 1 + point.edges.size // max_fractional_edges]
    fractional = int(((sample > NEGLIGIBLE) & (sample < 1 - NEGLIGIBLE)).sum())
    shown = max_fractional_edges * len(sample) // max(fractional, 1)
    if shown >= point.edges.size:
        return point
    random = np.random.default_rng([point.edges.size, point.model.cuts.size])
    order = np.argsort(-objective.counts * random.uniform(MIN_CHANCE, 1, len(objective.counts)))
    first_edge = np.searchsorted(point.edges.start, objective.word_start.astype(np.int32))
    words = np.sort(order[: np.searchsorted(np.cumsum(np.diff(first_edge)[order]), shown) + 1])
    return Point(point.model, point.solution, point.workers, members(first_edge, words))


def _as_family(own: OwnSeparator) -> CutFamily:
    """A plain separator takes only the point, and runs in every stage."""
    if isinstance(own, CutFamily):
        return own
    return CutFamily(name_of(own), lambda point, tolerance, parameters: own(point), first_stage=0)


def _unverified(found: Cuts | Iterable[Cut], point: Point) -> Cuts:
    """The violated ones among a researcher's rows. Whatever a row says of itself, it gets no rule."""
    if not isinstance(found, Iterable):
        raise InputError(f"a separator must return mintok.Cut objects, not {type(found).__name__}")
    rows = list(found.rows() if isinstance(found, Cuts) else found)
    for row in rows:
        _check(row, point)
    cuts = Cuts.of(Cut(row.terms, row.rhs) for row in rows)
    return cuts.take(np.flatnonzero(point.solution.violation(cuts) > 1e-6))


def _check(row: object, point: Point) -> None:
    if not isinstance(row, Cut):
        raise InputError(f"a separator must return mintok.Cut objects, not {type(row).__name__}")
    if not all(isinstance(variable, numbers.Integral) and _exists(int(variable), point) for variable in row.terms):
        raise InputError("a cut names a variable that does not exist")
    if not all(isinstance(n, numbers.Integral) and abs(n) <= MAX_COEFFICIENT for n in (*row.terms.values(), row.rhs)):
        raise InputError(f"a cut's coefficients and right-hand side must be integers of at most {MAX_COEFFICIENT:,}")


def _exists(variable: int, point: Point) -> bool:
    return point.problem.pairs.has(variable) if variable >= FIRST_PAIR else point.has_variable(variable)
