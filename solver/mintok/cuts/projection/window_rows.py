"""Hull cuts of groups of windows. A group's windows are laid end to end as one stretch, and share its colours."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Ints, offsets, owners, ranges, ranks
from mintok.cuts.hull_rule import hull_cuts
from mintok.cuts.projection.windows import MIN_FLOW, Windows
from mintok.cuts.projection.wolfe import Batch, deepest_cuts
from mintok.lp.point import Point
from mintok.lp.rows import Cuts
from mintok.lp.variables import FIRST_COLOUR
from mintok.problem.index import edge_ids
from mintok.problem.matches import Edges, colour_among

# Edges with no flow get coefficients too, or the LP would escape through them. They start at most this far before
# a window, and a row takes this many.
LIFT_REACH = 6
MAX_LIFTED = 60
LONGEST_LIFTED = 24
# In place of the colour of an edge from outside the working set. Rows of named colours are padded with -1.
OUTSIDE = -2


class _Terms(NamedTuple):
    """The variables that the groups' rows may name. `mask`, `start` and `end` are as in `wolfe.Stretch`."""

    group: Ints
    variable: Ints
    mask: Ints
    start: Ints
    end: Ints


def projection_cuts(point: Point, windows: Windows, first_window: Ints, colours: int, min_depth: float) -> Cuts:
    """At most one cut for each group, over its edges, up to `colours` of its colours, and their pair variables.

    Group g has the windows from first_window[g] up to first_window[g + 1].
    """
    groups, group_of = len(first_window) - 1, owners(first_window).astype(np.int64)
    window = owners(windows.first_edge)
    named = _name_colours(point, windows, group_of[window], groups, colours)
    laid_at = offsets(windows.end - windows.start)
    shift = laid_at[:-1] - laid_at[first_window[group_of]] - windows.start  # from a position to its group's boundary

    def edge_terms(edges: Edges, window: Ints) -> _Terms:
        # Edges that both reach into a window overlap inside it or not at all, so they can be clipped to it.
        start, end = np.maximum(edges.start, windows.start[window]), np.minimum(edges.end, windows.end[window])
        mask = (named[group_of[window]] == edges.colour[:, None]) @ (1 << np.arange(colours))
        return _Terms(group_of[window], edges.ids(), mask, start + shift[window], end + shift[window])

    flowing = edge_terms(point.edges.take(windows.edge), window)
    lifted = edge_terms(*_edges_to_lift(point, windows, group_of))
    return _deepest_rows(point, named, np.diff(laid_at[first_window]), flowing, lifted, min_depth)


def colour_cuts(point: Point, named: Ints, min_depth: float) -> Cuts:
    """At most one cut for each row of colours, over their t and their pair variables. Rows are padded with -1."""
    no_edges = _Terms(*np.empty((5, 0), np.int64))
    return _deepest_rows(point, named, np.ones(len(named), np.int64), no_edges, no_edges, min_depth)


def _deepest_rows(point: Point, named: Ints, lengths: Ints, flowing: _Terms, lifted: _Terms, min_depth: float) -> Cuts:
    """Project onto each group as one stretch. `named` has its colours, and `lengths` its number of bytes."""
    parts = _parity_terms(point, named), flowing, lifted
    order = np.argsort(np.concatenate([part.group for part in parts]), kind="stable")
    group, variable, mask, start, end = (np.concatenate(column)[order] for column in zip(*parts, strict=True))
    parities, projected, terms = np.cumsum([np.bincount(part.group, minlength=len(named)) for part in parts], axis=0)
    sizes = np.column_stack([parities, projected, 1 << (named >= 0).sum(axis=1), lengths])
    value = point.solution.values_of(variable).astype(np.float64)
    found = deepest_cuts(Batch(offsets(terms), sizes, value, mask, start, end), min_depth, point.workers)

    is_cut = found.depth > 0
    kept = np.flatnonzero(is_cut[group] & (found.coefficient != 0))
    first_term = offsets(np.bincount(group[kept], minlength=len(named))[is_cut])
    coefficient, rhs = found.coefficient[kept].astype(np.int64), found.rhs[is_cut].astype(np.int64)
    return hull_cuts(first_term, variable[kept], coefficient, rhs)


def _name_colours(point: Point, windows: Windows, group: Ints, groups: int, colours: int) -> Ints:
    """A row for each group: the fractional colours whose edges are tightest there, padded with -1."""
    is_tight = windows.tightness > 0
    keys, key_of = np.unique(group[is_tight] << 32 | point.edges.colour[windows.edge[is_tight]], return_inverse=True)
    keys = keys[np.lexsort((-np.bincount(key_of, windows.tightness[is_tight]), keys >> 32))]
    rank = ranks(keys >> 32)
    named = np.full((groups, colours), -1)
    named[keys[rank < colours] >> 32, rank[rank < colours]] = keys[rank < colours] & 0xFFFFFFFF
    return named


def _parity_terms(point: Point, named: Ints) -> _Terms:
    """The named colours, and those of their pairs that have a variable in the LP."""
    variable, pairs, _ = point.fractional_pairs
    known = np.append(pairs[:, 0] << 32 | pairs[:, 1], 1 << 62)
    by_key = np.argsort(known)
    one, other = np.triu_indices(named.shape[1], 1)
    keys = np.minimum(named[:, one], named[:, other]) << 32 | np.maximum(named[:, one], named[:, other])
    nearest = by_key[np.searchsorted(known[by_key], keys)]
    pair_group, pair = np.nonzero(known[nearest] == keys)
    group, bit = np.nonzero(named >= 0)
    nowhere = np.zeros(len(group) + len(pair), np.int64)
    return _Terms(
        np.concatenate([group, pair_group]),
        np.concatenate([FIRST_COLOUR + point.colours[named[group, bit]], variable[nearest[pair_group, pair]]]),
        np.concatenate([1 << bit, 1 << one[pair] | 1 << other[pair]]),
        nowhere,
        nowhere,
    )


def _edges_to_lift(point: Point, windows: Windows, group_of: Ints) -> tuple[Edges, Ints]:
    """The edges with no flow that could come to matter, with their windows: the working set's first, short first."""
    first = np.maximum(point.objective.word_at(windows.start)[0], windows.start - LIFT_REACH)
    start, window = ranges(first, windows.end - first), owners(offsets(windows.end - first))
    shortest = np.maximum(windows.start[window] - start + 1, 2)
    lengths = np.maximum(np.minimum(point.longest_paying[start], LONGEST_LIFTED) - shortest + 1, 0)
    start, window, length = np.repeat(start, lengths), np.repeat(window, lengths), ranges(shortest, lengths)
    colour = colour_among(point.matches, start, length)
    idle = np.flatnonzero(point.solution.values_of(edge_ids(start, length)) <= MIN_FLOW)
    order = idle[np.argsort(group_of[window[idle]] << 32 | (colour[idle] < 0) << 31 | length[idle], kind="stable")]
    order = order[ranks(group_of[window[order]]) < MAX_LIFTED]
    return Edges(start, start + length, np.where(colour < 0, OUTSIDE, colour)).take(order), window[order]
