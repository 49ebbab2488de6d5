"""A model as the first-order method sees it, and epochs of the inner loop on one thread or several."""

import functools
import itertools
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from mintok.arrays import Floats, Int32s, Int64s, Ints, mapped_copy, mapped_zeros, offsets, owners
from mintok.kernel import kernel
from mintok.lp.model import Model, Solution
from mintok.lp.pdhg import halpern, restart
from mintok.lp.pdhg.halpern import LANES, Slices, Vector
from mintok.parallel import Workers

TILE_POSITIONS = 2048
# Below this many edges and cut terms for each thread, handing out the work costs more than it saves.
MIN_THREAD_LOAD = 150_000
# A thread takes this many tiles at a time, or fewer where that is its whole share. So a slow core holds up no other.
TILES_AT_ONCE = 64
# The clock is read about once in this many visits to an edge or a cut term.
LOAD_BETWEEN_CHECKS = 50_000_000

Share = tuple[int, int, int]


class Operator:
    """`anchor` holds the arrays of `start` themselves, and each restart overwrites them."""

    def __init__(self, model: Model, start: Solution, workers: Workers) -> None:
        self.model, self.workers = model, workers
        self.load = model.load + model.problem.objective.positions
        self.threads = max(1, min(workers.threads, model.load // MIN_THREAD_LOAD))
        self.pool = ThreadPoolExecutor(max(self.threads - 1, 1))  # starts a thread only when it is given work
        named, self.cuts = _cut_matrix(model)
        self.tiles, self.shared = _tiles(model, named), _shared(model)
        self.work = _workspace(model, self.tiles, self.threads)

        multipliers, precision = start.multipliers, model.gain.dtype
        coupling = np.append(multipliers.budget, multipliers.cuts).astype(precision)
        self.anchor = Vector(start.flow, start.values[model.edges.size :], start.link, multipliers.cover, coupling)
        self.now = Vector(*map(mapped_copy, self.anchor))
        self.step = Vector(*(mapped_zeros(len(part), precision) for part in self.anchor))
        self.moves = Vector(*(mapped_zeros(len(part), precision) for part in self.anchor))

    def set_steps(self, weighting: restart.Weighting, coupling_scale: Floats) -> None:
        """By the formula of `restart.py`: the words' steps in a kernel, and the shared and coupling ones here."""
        work, step, moves, colours = self.work, self.step, self.moves, len(self.model.colours)
        resting, shared = weighting.resting, slice(len(self.tiles.named), len(work.extrapolated))
        weight = np.sqrt(resting + weighting.per_primal_move * moves.shared)
        row_weight = np.sqrt(coupling_scale * (resting * coupling_scale + weighting.per_dual_move * moves.coupling))
        row_weight = row_weight.astype(weight.dtype)
        by_row, by_column = (matrix._replace(coefficient=np.abs(matrix.coefficient)) for matrix in self.cuts)
        work.link_sums[:], work.extrapolated[shared] = 0, weight
        halpern.multiply(by_column, row_weight, work.cut_charge, 0, 1)
        objective = self.model.problem.objective
        self._on_tiles(
            lambda share: restart.set_word_steps(
                objective, self.tiles, self.shared, moves, step, work, weighting, share
            )
        )
        charge = work.cut_charge[shared].copy()
        charge[:colours] += work.link_sums.sum(axis=0)[:colours] * self.shared.link_unit + row_weight[0]
        step.shared[:] = weighting.primal_weight * weight / np.maximum(charge, 1e-9)
        halpern.multiply(by_row, work.extrapolated, work.activity, 0, 1)
        work.activity[0] = weight[:colours].sum()
        step.coupling[:] = row_weight / np.maximum(work.activity[:-1], 1e-3) / weighting.primal_weight
        work.cut_charge[:] = work.activity[:] = 0

    def epoch(self, iterations: int) -> None:
        """Iterate from the anchor. The last iteration is a plain step, which lands within the variables' bounds."""
        self.work.link_sums[:] = 0
        self._on_tiles(lambda share: restart.sum_links(self.tiles, self.shared, self.now.link, self.work, share))
        weight = np.arange(1, iterations + 1) / np.arange(2, iterations + 2)
        blends = np.column_stack([2 * weight, weight, 1 - weight, np.full(iterations, 1 / self.shared.link_unit)])
        blends = blends.astype(self.model.gain.dtype)
        blends[-1, :3] = 1, 0, 0
        stride = max(LOAD_BETWEEN_CHECKS // self.load, 1)
        for first in range(0, iterations, stride):
            if self.workers.stop():
                return self._advance(blends[-1:])
            self._advance(blends[first : first + stride])

    def restart(self, is_last: bool) -> tuple[Floats, Floats]:
        """Anchor here. Return, for the columns and for the rows, the squared distance moved and the recent moves."""
        stride = 1 << 18
        parts = [(side, first) for side, part in enumerate(self.now) for first in range(0, len(part), stride)]

        def move(part: tuple[int, int]) -> Floats:
            side, first = part
            totals = np.zeros((2, 2))
            vectors = (self.now, self.anchor, self.step, self.moves)
            now, anchor, step, moves = (vector[side][first : first + stride] for vector in vectors)
            # After the last epoch the moves are of no use, and their pages can stay untouched.
            moves = np.zeros_like(now) if is_last else moves
            restart.move_anchor(now, anchor, step, moves, totals[int(Vector._fields[side] not in ("flow", "shared"))])
            return totals

        primal, dual = np.sum(Workers(self.threads).map(move, parts), axis=0)
        return primal, dual

    def _advance(self, blends: Floats) -> None:
        """The steps of `halpern.advance`, each shared among the threads.

        A kernel cannot hand work to them. This loop cannot serve one thread either: its calls into the kernels cost
        many times an iteration of a small LP.
        """
        state = (self.shared, self.now, self.anchor, self.step, self.work)
        if self.threads == 1:
            return halpern.advance(self.tiles, *state, blends, self.cuts)
        work, (by_row, by_column) = self.work, self.cuts
        for blend in blends:
            self._multiply(by_column, self.now.coupling, work.cut_charge)
            halpern.step_shared(*state, blend)
            self._on_tiles(functools.partial(halpern.step_tiles, self.tiles, *state, blend))
            self._multiply(by_row, work.extrapolated, work.activity)
            halpern.step_coupling(*state, blend)

    def _multiply(self, matrix: Slices, vector: Floats, product: Floats) -> None:
        if len(matrix.column) < MIN_THREAD_LOAD:
            return halpern.multiply(matrix, vector, product, 0, 1)
        self._on_threads(lambda thread: halpern.multiply(matrix, vector, product, thread, self.threads))

    def _on_tiles(self, task: Callable[[Share], None]) -> None:
        count = len(self.tiles.first_edge) - 1
        stride = min(TILES_AT_ONCE, -(-count // self.threads))
        firsts = itertools.count(0, stride)

        def take_tiles(thread: int) -> None:
            while (first := next(firsts)) < count:
                task((thread, first, min(first + stride, count)))

        self._on_threads(take_tiles)

    def _on_threads(self, task: Callable[[int], None]) -> None:
        others = [self.pool.submit(task, thread) for thread in range(1, self.threads)]
        task(0)
        for other in others:
            other.result()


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


def _tiles(model: Model, named: Ints) -> halpern.Tiles:
    objective, edges = model.problem.objective, model.edges
    first_position = objective.word_start[objective.first_words(TILE_POSITIONS)].astype(np.int32)
    first_edge = np.searchsorted(edges.start, first_position)
    return halpern.Tiles(
        first_edge=first_edge,
        first_position=first_position.view(np.uint32),
        first_named=np.searchsorted(named, first_edge),
        start=edges.start.view(np.uint32),
        end=edges.end.view(np.uint32),
        colour=edges.colour.view(np.uint32),
        gain=model.gain,
        named=named[: len(named) - len(model.lower)].astype(np.uint32),
    )


def _shared(model: Model) -> halpern.Shared:
    rhs = np.append(model.budget_rhs, model.cuts.rhs).astype(model.gain.dtype)
    # The largest gain of any colour is 2**56 units, which leaves int64 room for multipliers that overshoot.
    link_unit = 2.0 ** (math.ceil(math.log2(model.problem.most_gain)) - 56)
    return halpern.Shared(model.lower, (model.bonus + model.reward).astype(rhs.dtype), rhs, link_unit)


def _workspace(model: Model, tiles: halpern.Tiles, threads: int) -> halpern.Workspace:
    precision, columns, rows = model.gain.dtype, len(tiles.named) + len(model.lower), model.cuts.size + 1
    # A row of a thread ends with a spare cache line, so that no two threads write to one.
    positions, edges = (int(np.diff(first).max()) + 32 for first in (tiles.first_position, tiles.first_edge))
    return halpern.Workspace(
        extrapolated=np.zeros(columns, precision),
        # The extra place takes the product of a slice's padding.
        cut_charge=np.zeros(columns + 1, precision),
        activity=np.zeros(rows + 1, precision),
        link_sums=np.zeros((threads, len(model.colours) + 16), np.int64),
        prefix=np.zeros((threads, positions)),
        cover_change=np.zeros((threads, positions), precision),
        by_edge=np.zeros((threads, edges), precision),
    )
