"""A tree's pool gives back what it took, shares what nodes have in common, and drops what none can need."""

import io
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mintok
from mintok.lp.bound import prove
from mintok.lp.model import Problem
from mintok.parallel import Workers
from mintok.problem.task import Task
from mintok.run.certificate import make_certificate
from mintok.run.checkpoint import Checkpoint, write_checkpoint
from mintok.search import tree as trees
from mintok.search.pool import Compressed, Pool, PooledProof, PooledRelaxation, expanded
from mintok_check import check_bytes

SAMPLES = Path(__file__).parents[1] / "samples"
TASK = Task(mintok.Corpus.from_files(SAMPLES / "run-v1-branched" / "counts.tsv", counts=True), 259)


def vocabulary(state):
    return state.problem.index.vocabulary(state.incumbent.colours)


def restored(path):
    checkpoint = Checkpoint(path)
    return checkpoint.restore(Problem(TASK.build_index(checkpoint.has_dominance), TASK.budget), 1)


@pytest.fixture
def state():
    """Several open nodes, with cuts of every rule."""
    return restored(SAMPLES / "run-v2-branched" / "checkpoint.npz")


def checkpoint_of(state):
    write_checkpoint(file := io.BytesIO(), TASK, state, 0.0)
    return file.getvalue()


def bound_of(state, node):
    cuts, solution = node.relaxation.cuts, node.relaxation.solution
    return prove(state.problem, cuts, solution.multipliers, node.fixings, node.relaxation.colours, Workers())


@given(
    arrays(st.sampled_from([np.int8, np.uint8, np.int32, np.int64, np.float32, np.float64, bool]), st.integers(0, 300))
)
def test_compressing_loses_nothing(numbers):
    for array in (numbers, np.sort(numbers), np.sort(numbers)[::2], np.roll(np.sort(numbers), 1)):
        back = Compressed.of(array).array()
        np.testing.assert_array_equal(back, array, strict=True)
        assert back.flags.writeable and back.flags.c_contiguous  # or else a kernel would be compiled anew


def test_cuts_come_back_exactly_and_solutions_nearly(state):
    pool = Pool()
    for node in state.tree.open:
        before = node.relaxation
        after = pool.add_relaxation(before).relaxation()
        np.testing.assert_equal(after._replace(solution=None), before._replace(solution=None))
        np.testing.assert_equal(after.solution.columns, before.solution.columns)
        np.testing.assert_allclose(after.solution.values, before.solution.values, atol=2e-4)
        for ours, theirs in zip(after.solution.multipliers, before.solution.multipliers, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-6)
        proof = bound_of(state, node).proof
        pooled = pool.add_proof(proof)
        np.testing.assert_equal(
            expanded(pooled.rest)._replace(witnesses=pool.witnesses(pooled.witness_keys.array())), proof
        )


def test_the_pool_keeps_a_cut_once_and_only_while_it_is_named(state):
    pool, whole = Pool(), state.tree.open[0].relaxation
    part = whole._replace(cuts=whole.cuts.take(np.arange(whole.cuts.size)[::-3]))
    pool.add_relaxation(whole)
    size, kept = pool.size, pool.add_relaxation(part)
    assert pool.size == size
    pool.keep_only([kept])
    assert 0 < pool.size < size / 2
    np.testing.assert_equal(kept.relaxation().cuts, part.cuts)
    np.testing.assert_equal(pool.add_relaxation(whole).relaxation().cuts, whole.cuts)


def test_nodes_that_differ_in_nothing_add_little_to_a_checkpoint(state):
    node, before = state.tree.open[0], len(checkpoint_of(state))
    cuts = node.relaxation.cuts
    for colour in node.relaxation.colours[:20].tolist():
        state.tree.branch(node, colour)
        node = node.children[0]
        node.relaxation = node.relaxation._replace(cuts=cuts.take(np.arange(cuts.size)))
        state.tree.close(state.incumbent.tokens)
    live = {id(node.held) for node in state.tree.open if not isinstance(node.held, PooledRelaxation)}
    assert len(live) == trees.LIVE_NODES
    assert len(checkpoint_of(state)) - before < 2 * (cuts.variable.nbytes + cuts.witnesses.numbers.nbytes) + 20 * 4000


def test_a_checkpoint_keeps_plain_fields_and_leaves_the_search_as_it_was(state, tmp_path):
    state.branch_gains, state.rounds_per_node = [np.float32(0.5)], [np.int64(3)]
    node = state.tree.open[0]
    node.estimates = [1.5, 2.5]
    state.tree.branch(node, int(node.relaxation.colours[0]))
    for child in node.children:
        child.relaxation = child.relaxation._replace(solution=child.relaxation.solution._replace(tuning=0.25))
    held = [node.held for node in state.tree.open]
    (tmp_path / "checkpoint.npz").write_bytes(checkpoint_of(state))
    assert all(node.held is before for node, before in zip(state.tree.open, held, strict=True))
    again = restored(tmp_path / "checkpoint.npz")
    assert all(isinstance(node.proof, PooledProof | None) for node in again.tree.preorder())
    assert (again.branch_gains, again.rounds_per_node) == ([0.5], [3])
    children = [node for node in again.tree.open if node.parent_estimate is not None]
    kept = [(node.parent_estimate, node.relaxation.solution.tuning, node.estimates) for node in children]
    assert kept == [(2.5, 0.25, [])] * 2
    assert make_certificate(TASK, again, vocabulary(again), Workers()) == make_certificate(
        TASK, state, vocabulary(state), Workers()
    )


def test_a_sweep_drops_only_proofs_that_no_certificate_needs(state):
    tree, tokens, draw, dropped = state.tree, state.incumbent.tokens, random.Random(0), 0
    for _ in range(25):
        node = min(tree.open, key=lambda node: node.certified)
        free = np.setdiff1d(node.relaxation.colours, np.concatenate(node.fixings))
        tree.branch(node, draw.choice(free.tolist()))
        for child in node.children:
            child.offer(bound_of(state, child))
        proofs = sum(node.proof is not None for node in tree.preorder())
        certificate = make_certificate(TASK, state, vocabulary(state), Workers())
        tree.sweep(tokens)
        dropped += proofs - sum(node.proof is not None for node in tree.preorder())
        assert make_certificate(TASK, state, vocabulary(state), Workers()) == certificate
    assert dropped and check_bytes(certificate).lower_bound == state.lower_bound
