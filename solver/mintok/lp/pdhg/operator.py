"""A model as the first-order method sees it, and epochs of the inner loop on one thread or several."""

import itertools
import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from mintok.arrays import Floats, Int32s, Int64s, Ints, mapped_zeros, offsets, owners
from mintok.kernel import kernel
from mintok.lp.model import Model, Multipliers, Solution
from mintok.lp.pdhg import conversion, halpern, restart
from mintok.lp.pdhg.graph import EDGE, NODE, STRETCH, Tiles, make_tiles
from mintok.lp.pdhg.halpern import LANES, SHARED_AT_ONCE, Slices, Vector
from mintok.parallel import Workers

# Below this many edges and cut terms for each thread, handing out the work costs more than it saves.
MIN_THREAD_LOAD = 20_000
# A phase of an iteration is cut into at most this many tasks for each thread, of at least this many edges or terms.
TASKS_PER_THREAD = 16
MIN_TASK_LOAD = 5_000
# The clock is read about once in this many visits to an edge or a cut term.
LOAD_BETWEEN_CHECKS = 100_000_000
ITEMS_AT_ONCE = 1 << 18

Answer = TypeVar("Answer")


class Operator:
    """`anchor` holds arrays of `start` themselves, and each restart overwrites them."""

    def __init__(self, model: Model, start: Solution, workers: Workers) -> None:
        self.model, self.start, self.stop = model, start, workers.stop
        self.load = model.load + model.problem.objective.positions
        self.workers = Workers(max(1, min(workers.threads, model.load // MIN_THREAD_LOAD)))
        named, self.cuts = _cut_matrix(model)
        self.tiles, self.shared = make_tiles(model, named), _shared(model)
        self.work = _workspace(model, self.tiles, self.workers.threads)
        self.tasks = _tasks(model, self.tiles, self.cuts, self.workers.threads)

        multipliers, precision, nodes = start.multipliers, model.gain.dtype, self.tiles.first[-1, NODE]
        coupling = np.append(multipliers.budget, multipliers.cuts).astype(precision)
        byte, potential = mapped_zeros(nodes, precision), mapped_zeros(nodes, precision)
        self.anchor = Vector(start.flow, byte, start.values[model.edges.size :], start.link, potential, coupling)
        self.now, self.step, self.moves = (
            Vector(*(mapped_zeros(len(part), precision) for part in self.anchor)) for _ in range(3)
        )
        self._convert(conversion.enter)
        self._in_parts(lambda side, part: np.copyto(self.now[side][part], self.anchor[side][part]))

    def set_steps(self, weighting: restart.Weighting, coupling_scale: Floats) -> None:
        """By the formula of `restart.py`: the words' steps in a kernel, and the shared and coupling ones here."""
        work, step, moves, model = self.work, self.step, self.moves, self.model
        resting, colours = weighting.resting + weighting.off_bound, len(model.colours)
        shared = slice(len(self.tiles.named), len(work.extrapolated))
        weight = np.sqrt(resting + weighting.per_primal_move * moves.shared)
        row_weight = np.sqrt(coupling_scale * (resting * coupling_scale + weighting.per_dual_move * moves.coupling))
        work.link_sums[:], work.extrapolated[shared] = 0, weight
        self._multiply_by_sizes(halpern.CHARGING, row_weight.astype(weight.dtype))
        weight_sums, unit = np.zeros_like(work.link_sums), self.shared.link_unit
        state = (self.tiles, self.now, moves, step, work, weighting, weight_sums, 1 / unit)
        self._on_tiles(lambda *share: restart.set_word_steps(*state, share))
        charge = work.cut_charge[shared].copy()
        charge[:colours] += weight_sums.sum(axis=0)[:colours] * unit + row_weight[0]
        step.shared[:] = weighting.primal_weight * weight / np.maximum(charge, 1e-9)
        self._multiply_by_sizes(halpern.ACTIVITY, self.now.coupling)
        work.activity[0] = weight[:colours].sum()
        step.coupling[:] = row_weight / np.maximum(work.activity[:-1], 1e-3) / weighting.primal_weight
        work.cut_charge[:] = work.activity[:] = 0

    def epoch(self, iterations: int) -> None:
        """Iterate from the anchor. The last iteration is a plain step, which lands within the variables' bounds."""
        weight = np.arange(1, iterations + 1) / np.arange(2, iterations + 2)
        blends = np.column_stack([2 * weight, weight, 1 - weight, np.full(iterations, 1 / self.shared.link_unit)])
        blends = blends.astype(self.model.gain.dtype)
        blends[-1, :3] = 1, 0, 0
        stride = max(LOAD_BETWEEN_CHECKS // self.load, 1)
        for first in range(0, iterations, stride):
            if self.stop():
                return self._advance(self.cuts, self.now, blends[-1:], self.tasks)
            self._advance(self.cuts, self.now, blends[first : first + stride], self.tasks)

    def restart(self, is_last: bool) -> tuple[Floats, Floats]:
        """Anchor here. Return, for the columns and for the rows, the squared distance moved and the recent moves."""

        def move(side: int, part: slice) -> Floats:
            totals = np.zeros((2, 2))
            now, anchor, step, moves = (vector[side][part] for vector in (self.now, self.anchor, self.step, self.moves))
            # After the last epoch the moves are of no use, and their pages can stay untouched.
            moves = np.zeros_like(now) if is_last else moves
            restart.move_anchor(now, anchor, step, moves, totals[int(side >= Vector._fields.index("link"))])
            return totals

        primal, dual = np.sum(self._in_parts(move), axis=0)
        return primal, dual

    def solution(self) -> Solution:
        """The anchor, in the arrays of `start`. Its saving is the Lagrangian, gain x - y (A x - rhs).

        The objective at the point errs by as much as the point does, and so does the bound. The Lagrangian errs by the
        product of the two errors. On a book it is right to a tenth of a token while the other two are ten apart.
        """
        model, start, coupling = self.model, self.start, self.anchor.coupling.astype(np.float64)
        price, prices, choice = float(coupling[0]), coupling[1:], start.choice.astype(np.float64)
        terms = model.cut_coefficient * start.values[model.cut_column]
        saving = prices @ model.cuts.rhs - prices.repeat(np.diff(model.cut_start)) @ terms
        saving += price * (model.budget_rhs - choice.sum()) + model.reward @ choice + model.blocks.base_saving
        by_tile = np.zeros(len(self.tiles.first) - 1)
        self._convert(conversion.leave, by_tile)
        multipliers = Multipliers(start.multipliers.cover, prices, price)
        return start._replace(multipliers=multipliers, saving=float(saving + by_tile.sum()))

    def _advance(self, cuts: tuple[Slices, Slices], now: Vector, blends: Floats, tasks: Int64s) -> None:
        counters = np.zeros(2 * halpern.DONE, np.int64)
        state = (self.tiles, self.shared, cuts, now, self.anchor, self.step, self.work, blends, tasks, counters)
        self.workers.map(lambda thread: halpern.advance(*state, thread), range(self.workers.threads))

    def _multiply_by_sizes(self, phase: int, coupling: Floats) -> None:
        """One of an iteration's two products with the cut matrix, but with the coefficients' absolute values."""
        by_row, by_column = (matrix._replace(coefficient=np.abs(matrix.coefficient)) for matrix in self.cuts)
        if len(tasks := self.tasks[self.tasks[:, 0] == phase] * [1, 1, 1, 0]):
            self._advance(
                (by_row, by_column), self.now._replace(coupling=coupling), np.zeros((1, 4), coupling.dtype), tasks
            )

    def _convert(self, convert: Callable[..., None], *outputs: Floats) -> None:
        state, room = (self.tiles, self.start.multipliers.cover, self.anchor), self.work.scratch.shape[1]
        self._on_tiles(lambda _, low, high: convert(*state, np.zeros((2, room)), *outputs, low, high))

    def _on_tiles(self, task: Callable[[int, int, int], None]) -> None:
        """Call it with each thread's number and its range of tiles."""
        work = self.tiles.first[:, EDGE] + self.tiles.first[:, NODE]
        firsts = work.searchsorted(np.linspace(0, work[-1], self.workers.threads + 1)).tolist()
        self.workers.map(lambda thread: task(thread, *firsts[thread : thread + 2]), range(self.workers.threads))

    def _in_parts(self, task: Callable[[int, slice], Answer]) -> list[Answer]:
        """Call it with each field of a `Vector`, by number, and each part of that."""
        firsts = [(side, first) for side, part in enumerate(self.now) for first in range(0, len(part), ITEMS_AT_ONCE)]
        workers = self.workers if self.load > ITEMS_AT_ONCE else Workers()
        return workers.map(lambda part: task(part[0], slice(part[1], part[1] + ITEMS_AT_ONCE)), firsts)


def _tasks(model: Model, tiles: Tiles, cuts: tuple[Slices, Slices], threads: int) -> Int64s:
    """Those of one iteration, as `halpern.advance` takes them."""

    def evenly(work: Ints) -> Ints:
        parts = min(max(int(work[-1]) // MIN_TASK_LOAD, 1), TASKS_PER_THREAD * threads)
        return np.unique(work.searchsorted(np.linspace(0, work[-1], parts + 1)))

    firsts = {
        halpern.CHARGING: evenly(cuts[1].start),
        halpern.SHARED: np.append(np.arange(0, len(model.lower), SHARED_AT_ONCE), len(model.lower)),
        halpern.TILES: evenly(tiles.first[:, EDGE] + tiles.first[:, NODE]),
        halpern.ACTIVITY: evenly(cuts[0].start),
        halpern.COUPLING: np.arange(2),
    }
    tasks: list[tuple[int, ...]] = []
    for phase, first in firsts.items():
        tasks += [(phase, low, high, len(tasks)) for low, high in itertools.pairwise(first.tolist())]
    return np.array(tasks, np.int64)


def _cut_matrix(model: Model) -> tuple[Ints, tuple[Slices, Slices]]:
    """The model's columns that are shared or that a cut names, and the coupling rows on those, by row and by column.

    Row 0 is left empty for the budget.
    """
    is_named = mapped_zeros(model.columns.size, bool)
    is_named[model.cut_column] = is_named[model.edges.size :] = True
    named = np.flatnonzero(is_named)
    number = mapped_zeros(len(is_named), np.int32)
    number[named] = np.arange(len(named))
    row, column = owners(model.cut_start) + 1, number[model.cut_column]
    by_row = _slice_rows(model.cuts.size + 1, row, column, model.cut_coefficient)
    return named, (by_row, _slice_rows(len(named), column, row, model.cut_coefficient))


def _slice_rows(rows: int, row: Int32s, column: Int32s, coefficient: Int32s) -> Slices:
    """From the entries of a matrix. Empty rows are left out."""
    sizes = np.append(np.bincount(row, minlength=rows), 0)
    filled = np.flatnonzero(sizes)
    # NumPy sorts 16-bit keys by radix, many times faster.
    filled = filled[np.argsort(np.minimum(sizes[filled], 2**15 - 1).astype(np.int16), kind="stable")]
    order = np.concatenate([np.full(-len(filled) % LANES, rows), filled])
    start = offsets(LANES * sizes[order].reshape(-1, LANES).max(axis=1, initial=0))
    next_entry = np.zeros(rows + 1, np.int64)
    next_entry[order] = (start[:-1, None] + np.arange(LANES)).ravel()
    slices = Slices(
        start.astype(np.uint64),
        order.astype(np.uint32),
        np.zeros(start[-1], np.uint32),
        np.zeros(start[-1], np.float32),
    )
    _fill(slices, next_entry, row, column, coefficient)
    return slices


@kernel
def _fill(slices: Slices, next_entry: Int64s, row: Int32s, column: Int32s, coefficient: Int32s) -> None:
    for entry in range(len(row)):
        place = next_entry[row[entry]]
        next_entry[row[entry]] += LANES
        slices.column[place] = column[entry]
        slices.coefficient[place] = coefficient[entry]


def _shared(model: Model) -> halpern.Shared:
    rhs = np.append(model.budget_rhs, model.cuts.rhs).astype(model.gain.dtype)
    # The largest gain of any colour is 2**56 units, which leaves int64 room for multipliers that overshoot.
    link_unit = 2.0 ** (math.ceil(math.log2(model.problem.most_gain)) - 56)
    return halpern.Shared(model.lower, (model.bonus + model.reward).astype(rhs.dtype), rhs, link_unit)


def _workspace(model: Model, tiles: Tiles, threads: int) -> halpern.Workspace:
    precision, columns, rows = model.gain.dtype, len(tiles.named) + len(model.lower), model.cuts.size + 1
    # A row of a thread ends with a spare cache line, so that no two threads write to one.
    most = np.diff(tiles.first, axis=0).max(axis=0) + 32
    return halpern.Workspace(
        extrapolated=np.zeros(columns, precision),
        # The extra place takes the product of a slice's padding.
        cut_charge=np.zeros(columns + 1, precision),
        activity=np.zeros(rows + 1, precision),
        chosen=np.zeros(-(-len(model.lower) // SHARED_AT_ONCE)),
        link_sums=np.zeros((threads, len(model.colours) + 16), np.int64),
        scratch=np.zeros((3 * threads, max(most[EDGE], most[NODE])), precision),
        by_stretch=np.zeros((threads, most[STRETCH])),
    )
