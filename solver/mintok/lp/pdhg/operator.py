"""A model as the first-order method sees it: products with its matrix, and epochs of the inner loop."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from mintok.arrays import Floats, Ints, owners
from mintok.lp.model import Model
from mintok.lp.pdhg import halpern
from mintok.lp.pdhg.slices import slice_rows
from mintok.problem.graph import overlapping_runs

BLOCK_EDGES = 1024
# Below this many edges and cut terms for each thread, handing out the work costs more than it saves.
MIN_THREAD_LOAD = 150_000
# The clock is read about once in this many visits to an edge or a cut term.
LOAD_BETWEEN_CHECKS = 50_000_000


class Operator:
    """Columns are edges, colours, parity variables; rows are links (one to an edge), covers, the budget, cuts."""

    def __init__(self, model: Model, threads: int) -> None:
        self.model = model
        self.edges, self.columns, self.covers = len(model.gain), len(model.columns), len(model.cover_positions)
        self.budget_row = self.edges + self.covers
        self.colour_columns = slice(self.edges, self.edges + len(model.colours))
        self.cut_row = owners(model.cut_start)
        self.load = self.edges + len(model.cut_column) + 1
        self.threads = max(1, min(threads, self.load // MIN_THREAD_LOAD))
        self.gain = np.concatenate([model.gain, np.zeros(self.columns - self.edges)])
        self.rhs = np.concatenate([np.zeros(self.edges), np.ones(self.covers), [model.problem.budget], model.cuts.rhs])
        self._blocks = _blocks(model)
        self._cuts = (
            slice_rows(model.cuts.size, self.cut_row, model.cut_column, model.cut_coefficient),
            slice_rows(self.columns, model.cut_column, self.cut_row, model.cut_coefficient),
        )

    def times(self, primal: Floats, absolute: bool = False) -> Floats:
        """The left-hand side of every row; with `absolute`, under the matrix of absolute values."""
        model, flow = self.model, primal[: self.edges]
        coefficient = np.abs(model.cut_coefficient) if absolute else model.cut_coefficient
        change = np.bincount(model.first_cover, flow, self.covers + 1) - np.bincount(
            model.end_cover, flow, self.covers + 1
        )
        return np.concatenate(
            [
                flow + primal[model.link_column] * (1 if absolute else -1),
                np.cumsum(change[:-1]),
                [primal[self.colour_columns].sum()],
                np.bincount(self.cut_row, coefficient * primal[model.cut_column], model.cuts.size),
            ]
        )

    def charges(self, dual: Floats, absolute: bool = False) -> Floats:
        """What the rows charge every column."""
        model, link, cuts = self.model, dual[: self.edges], dual[self.budget_row + 1 :]
        coefficient = np.abs(model.cut_coefficient) if absolute else model.cut_coefficient
        prefix = np.concatenate([[0.0], np.cumsum(dual[self.edges : self.budget_row])])
        charge = np.bincount(model.link_column, link, self.columns) * (1.0 if absolute else -1.0)
        charge += np.bincount(model.cut_column, coefficient * cuts[self.cut_row], self.columns)
        charge[: self.edges] += link + prefix[model.end_cover] - prefix[model.first_cover]
        charge[self.colour_columns] += dual[self.budget_row]
        return charge

    def epoch(
        self, point: tuple[Floats, Floats], steps: tuple[Floats, Floats], iterations: int, stop: Callable[[], bool]
    ) -> tuple[Floats, Floats]:
        """The primal and dual point after some iterations that are anchored at `point`."""
        values, prices = point
        primal = _side(self.model.lower - values, steps[0], self.gain - self.charges(prices))
        dual = _side(-prices, steps[1], self.times(values) - self.rhs)
        widest = int(np.diff(self._blocks.first_row).max(initial=0)) + 1
        work = halpern.Workspace(
            extrapolated=np.zeros(self.columns, np.float32),
            most=(1 - values[self.edges :]).astype(np.float32),
            link_sums=np.zeros((self.threads, len(self.model.colours)), np.float32),
            prefix=np.zeros((self.threads, widest)),
            load_change=np.zeros((self.threads, widest), np.float32),
        )
        stride = max(LOAD_BETWEEN_CHECKS // self.load, 1)
        for first in range(0, iterations, stride):
            stopping = stop()
            span = (first, first + 1, first + 1) if stopping else (first, min(first + stride, iterations), iterations)
            if self.threads == 1:
                halpern.advance(self._blocks, self._cuts, primal, dual, work, span)
            else:
                self._advance_in_threads(primal, dual, work, span)
            if stopping:
                break
        # Single precision leaves a variable that sits on its bound a hair away from it.
        values = np.where(primal.move <= primal.least, self.model.lower, np.minimum(values + primal.move, 1.0))
        return values, np.where(dual.move <= dual.least, 0.0, prices + dual.move)

    def _advance_in_threads(
        self, primal: halpern.Side, dual: halpern.Side, work: halpern.Workspace, span: tuple[int, int, int]
    ) -> None:
        first_cut, threads = self.budget_row + 1, self.threads
        with ThreadPoolExecutor(threads - 1) as pool:

            def share(task: Callable[..., None], before: tuple[object, ...], after: tuple[object, ...]) -> None:
                others = [pool.submit(task, *before, thread, *after) for thread in range(1, threads)]
                task(*before, 0, *after)
                for other in others:
                    other.result()

            for iteration in range(span[0], span[1]):
                blend = halpern.blend(iteration, span[2])
                halpern.step_colours(self._blocks, primal, dual, work, *blend)
                share(halpern.step_blocks, (self._blocks, primal, dual, work), blend)
                share(halpern.multiply, (self._cuts[0], work.extrapolated, dual.pull[first_cut:]), (threads,))
                halpern.step_rows(dual, first_cut, len(dual.move), *blend)
                share(halpern.multiply, (self._cuts[1], dual.move[first_cut:], primal.pull), (threads,))


def _side(least: Floats, step: Floats, slope: Floats) -> halpern.Side:
    return halpern.Side(
        move=np.zeros(len(least), np.float32),
        least=least.astype(np.float32),
        step=step.astype(np.float32),
        slope=slope.astype(np.float32),
        # The extra place takes the product of a slice's padding.
        pull=np.zeros(len(least) + 1, np.float32),
    )


def _blocks(model: Model) -> halpern.Blocks:
    edges = len(model.gain)
    uncrossed = overlapping_runs(model.first_cover, model.end_cover)
    first_edge: Ints = np.union1d(uncrossed[np.searchsorted(uncrossed, np.arange(0, edges, BLOCK_EDGES))], [edges])
    first_cover = np.append(model.first_cover, len(model.cover_positions))[first_edge]
    base = np.repeat(first_cover[:-1], np.diff(first_edge))
    return halpern.Blocks(
        first_edge=first_edge,
        first_row=edges + first_cover,
        first_cover=(model.first_cover - base).astype(np.uint32),
        end_cover=(model.end_cover - base).astype(np.uint32),
        colour=(model.link_column - edges).astype(np.uint32),
        colours=len(model.colours),
    )
