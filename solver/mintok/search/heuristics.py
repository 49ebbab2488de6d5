"""Rounding each LP point, and deciding when and where local search runs."""

from dataclasses import replace

import numpy as np

from mintok.arrays import Ints
from mintok.errors import InputError
from mintok.lp.bound import Bound
from mintok.lp.point import NEGLIGIBLE, Point
from mintok.parallel import Workers
from mintok.parameters import Parameters
from mintok.primal import Rounding, load_rounding
from mintok.primal.local_search.search import LocalSearch
from mintok.progress import Progress
from mintok.search.ascending import Ascending, suits_ascents
from mintok.search.diving import Diving, suits_dives
from mintok.search.incumbent import Incumbent
from mintok.search.options import OwnRounding
from mintok.search.stages import PRICING
from mintok.search.tree import Node
from mintok.search.visit import Visit

# After this many attempts that fail, local search gets half its share of the work.
FAILURES_TO_HALVE = 2
# Where dives or ascents do most of the finding, it gets this much of its share.
SIDE_SHARE = 0.3
# An attempt that closes this share of the gap has paid for itself.
PAYING_PROGRESS = 0.03
# Attempts grow longer by this factor, up to this much work for each fractional edge.
GROWTH = 1.3
FULL_WORK = 1500
MAX_ATTEMPTS = 4
# Some attempts flip only colours whose t is at least this far from 0 and 1.
NARROW_MARGIN = 0.08
# A dive's vocabulary is annealed from this temperature, with this much work for each fractional edge.
POLISH_TEMPERATURE = 0.03
POLISH_WORK = 600
# Where more than this share of the free colours' uses do not fit the search's tables, fewer colours are set free.
MOST_LEFT_OUT = 0.05
LEAST_SAMPLING = 0.02


class Heuristics:
    """From a round's point to vocabularies, which go to the incumbent that each call names."""

    def __init__(
        self,
        rounding: str | OwnRounding,
        ascending: Ascending | None,
        diving: Diving | None,
        polishing: "Polishing | None",
        progress: Progress,
    ) -> None:
        self.rounding = _own(rounding) if callable(rounding) else load_rounding(rounding)
        self.ascending, self.diving, self.polishing, self.progress = ascending, diving, polishing, progress

    def round(self, point: Point) -> Ints:
        return np.union1d(self.rounding(point), point.index.required)

    def improves(self, node: Node) -> bool:
        """Whether anything comes after the rounding."""
        return self.polishing is not None and node.stage != PRICING

    def improve(self, visit: Visit, rounded: Ints, incumbent: Incumbent, random: np.random.Generator) -> None:
        node, point, polishing = visit.node, visit.point, self.polishing
        if self.ascending:
            with self.progress.phase("Climbing to a vocabulary"):
                self.ascending.run_if_due(visit, incumbent, random)
        if polishing is None or not self.improves(node):
            return
        if self.diving and self.diving.is_due(point, node, visit.iterations):
            with self.progress.phase("Diving for a vocabulary"):
                rival, found = incumbent.colours, self.diving.run(point, node, incumbent)
                if found is not None:
                    polishing.polish(visit, found, rival, incumbent, random)
        with self.progress.phase("Searching near the best vocabulary"):
            polishing.search_near(visit, rounded, incumbent, random)


class Polishing:
    """When local search runs, for how long, and which colours it may flip."""

    def __init__(self, parameters: Parameters, workers: Workers) -> None:
        self.parameters, self.dive_parameters, self.workers = parameters.local_search, parameters.dive, workers
        self.saved = self.last_work = 0.0
        self.failures = 0  # attempts since the last one that improved the incumbent
        self.sampling = 1.0  # a colour is set free with this chance, plus its t

    def search_near(self, visit: Visit, rounded: Ints, incumbent: Incumbent, random: np.random.Generator) -> None:
        point, bound, lp_work = visit.point, visit.bound, visit.iterations * visit.point.model.load
        is_aside = suits_dives(point, self.dive_parameters) or suits_ascents(point, self.dive_parameters)
        share = self.parameters.work_share * (SIDE_SHARE if is_aside else 1)
        self.saved += share * lp_work / (1 + self.failures / FAILURES_TO_HALVE)
        full_work = FULL_WORK * (len(point.fractional_edges) + 10 * min(self.parameters.min_free, len(point.colours)))
        for _ in range(MAX_ATTEMPTS):
            work = min(self.saved, full_work)
            if (
                work < max(min(GROWTH * self.last_work, full_work), 1)
                or incumbent.tokens <= bound.tokens
                or self.workers.stop()
            ):
                break
            tokens, self.last_work = incumbent.tokens, work
            self._attempt(visit, rounded, int(work), incumbent, random)
            self.failures = 0 if incumbent.tokens < tokens else self.failures + 1
            if tokens - incumbent.tokens < PAYING_PROGRESS * (tokens - bound.value):
                self.saved -= work
            self.saved = min(self.saved, MAX_ATTEMPTS * full_work)

    def polish(self, visit: Visit, found: Ints, rival: Ints, incumbent: Incumbent, random: np.random.Generator) -> None:
        """Anneal a dive's vocabulary at a low temperature, and cross it with the best one before it."""
        point, bound = visit.point, visit.bound
        cool = replace(self.parameters, first_temperature=max(POLISH_TEMPERATURE, self.parameters.last_temperature))
        search = LocalSearch(point.problem, bound.proof.budget / bound.proof.scale, random, self.workers, cool)
        work, found = POLISH_WORK * len(point.fractional_edges), np.union1d(found, point.index.required)
        is_free = (point.choice > NARROW_MARGIN) & (point.choice < 1 - NARROW_MARGIN)
        free = _free_colours(point, bound, is_free, np.setxor1d(found, rival), self.parameters.min_free)
        found, tokens = search.improve(found, free, work)[0], incumbent.tokens
        better, other = (found, rival) if incumbent.offer(found) <= tokens else (incumbent.colours, found)
        incumbent.offer(search.combine(better, other, work // 4))

    def _attempt(
        self, visit: Visit, rounded: Ints, work: int, incumbent: Incumbent, random: np.random.Generator
    ) -> None:
        point, bound, best, tokens = visit.point, visit.bound, incumbent.colours, incumbent.tokens
        search = LocalSearch(
            point.problem, bound.proof.budget / bound.proof.scale, random, self.workers, self.parameters
        )
        start = rounded if random.random() < self.sampling * 0.6 else best
        margin = NEGLIGIBLE if random.random() < 0.6 else NARROW_MARGIN
        is_free = (point.choice > margin) & (point.choice < 1 - margin)
        is_free &= random.random(len(is_free)) < self.sampling + point.choice
        disputed = np.setxor1d(rounded, best) if self.sampling == 1 else np.setdiff1d(start, rounded)
        free = _free_colours(point, bound, is_free, disputed, self.parameters.min_free)
        found, left_out = search.improve(start, free, int(0.95 * work))
        self.sampling = min(max(self.sampling * (0.5 if left_out > MOST_LEFT_OUT else 1.4), LEAST_SAMPLING), 1.0)
        if incumbent.offer(found) < tokens:
            found, best = best, found
        if not self.workers.stop() and incumbent.tokens > bound.tokens:
            incumbent.offer(search.combine(best, found, int(0.05 * work)))


def _free_colours(point: Point, bound: Bound, is_free: Ints, disputed: Ints, min_free: int) -> Ints:
    """The colours that local search may flip, the likeliest first."""
    is_free = is_free | np.isin(point.colours, disputed)
    doubt = np.where(is_free, -1.0, np.abs(bound.reduced_gain(point.colours).astype(np.float64)))
    optional = np.flatnonzero(~np.isin(point.colours, point.index.required))
    free = optional[np.argsort(doubt[optional], kind="stable")[: max(int(is_free.sum()), min_free)]]
    free = point.colours[free[np.argsort(-point.choice[free], kind="stable")]]
    return np.concatenate([free, np.setdiff1d(disputed, free)])


def _own(rounding: OwnRounding) -> Rounding:
    def colours_of(point: Point) -> Ints:
        tokens = list(rounding(point))
        if not all(isinstance(token, bytes) for token in tokens):
            raise InputError("a rounding heuristic must return tokens as bytes")
        colours = np.union1d(point.index.colours_of(tokens), point.index.required)
        if len(colours) > point.problem.budget:
            raise InputError(f"the rounding gave {len(colours)} tokens, and there is room for {point.problem.budget}")
        return colours

    return colours_of
