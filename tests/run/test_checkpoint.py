"""Stored runs of each format open whole, and a damaged checkpoint gets one message."""

import dataclasses
import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import mintok
from brute_force import assert_valid, optimum
from mintok.lp.bound import prove
from mintok.lp.model import Problem
from mintok.parallel import Workers
from mintok.problem.task import Task
from mintok.run.checkpoint import Checkpoint
from mintok.run.checkpoint_records import FIELDS
from mintok_check import check_run
from several_sources import least_cost

SAMPLES = Path(__file__).parents[1] / "samples"
TABLE = SAMPLES / "run-v1-branched" / "counts.tsv"
CORPUS, SIZE = mintok.Corpus.from_files(TABLE, counts=True), 259


@pytest.fixture(params=["run-v1-branched", "run-v2-branched"])
def folder(request, tmp_path):
    """An unfinished run on the one table, with several open nodes and cuts of every rule."""
    return shutil.copytree(SAMPLES / request.param, tmp_path / "run")


def certificate_in(folder):
    return json.loads(gzip.decompress((folder / "certificate.json.gz").read_bytes()))


def test_the_open_nodes_keep_their_cuts_and_their_multipliers(folder):
    task = Task(CORPUS, SIZE)
    checkpoint = Checkpoint(folder / "checkpoint.npz")
    state = checkpoint.restore(Problem(task.build_index(checkpoint.has_dominance), task.budget), 1)
    stored = mintok.Result.load(folder)
    assert state.problem.index.tokens(state.incumbent.colours) == list(stored.vocabulary)
    assert len(state.tree.open) == stored.rounds[-1].open_nodes > 1 and state.lower_bound == stored.lower_bound
    rules = set()
    for node in state.tree.open:
        colours, _, cuts, _, solution, _ = node.relaxation
        assert_valid(state.problem, cuts.take(np.arange(0, cuts.size, 5)))
        rules |= set(cuts.witnesses.rule.tolist())
        assert prove(state.problem, cuts, solution.multipliers, node.fixings, colours, Workers()).value > node.value - 1
        model, start = node.relaxation.model(state.problem, node.fixings, 1e30, np.float64, Workers())
        assert len(node.fixings.banned) or model.gain @ start.flow == pytest.approx(solution.saving, abs=0.1)
    assert len(rules) == 5


def test_resuming_for_no_time_writes_the_same_proof(folder):
    before, old = check_run(folder, [str(TABLE)]), certificate_in(folder)
    mintok.solve(CORPUS, SIZE, out=folder, resume=True, time_limit=0)
    new = certificate_in(folder)
    assert check_run(folder, [str(TABLE)])[:2] == before[:2] and new["format_version"] == 4
    assert [cut[0] for cut in new["cuts"]] == [cut[0] for cut in old["cuts"]] != []
    assert sorted(new["colours"]) == sorted(old["colours"]) and len(new["tree"]) == len(old["tree"])


@pytest.mark.slow
def test_it_reports_encodes_and_resumes_to_the_optimum(folder, command):
    stored, tokenizer = mintok.Result.load(folder), mintok.Tokenizer.load(folder)
    assert sum(n * len(tokenizer.encode(w)) for w, n in zip(CORPUS.words, CORPUS.counts, strict=True)) == stored.tokens
    assert command("report run").text.strip().endswith("report.html")
    result = mintok.solve(CORPUS, SIZE, out=folder, resume=True)
    assert (result.status, result.tokens) == ("optimal", optimum(CORPUS, SIZE))
    assert result.rounds[: len(stored.rounds)] == stored.rounds


@pytest.mark.slow
def test_a_fair_run_with_a_pool_keeps_its_proof_and_resumes_to_the_optimum(tmp_path):
    folder = shutil.copytree(SAMPLES / "run-v3-fair", tmp_path / "run")
    tables = [folder / "one.tsv", folder / "two.tsv"]
    corpus, old = mintok.Corpus.from_files(tables, counts=True, by_source=True), certificate_in(folder)
    assert check_run(folder, list(map(str, tables)))[:2] == (345, 343)
    mintok.solve(corpus, SIZE, weights=[2, 3], fair=True, out=folder, resume=True, time_limit=0)
    assert all(certificate_in(folder)[key] == old[key] != [] for key in ("colours", "cuts", "tree"))
    result = mintok.solve(corpus, SIZE, weights=[2, 3], fair=True, out=folder, resume=True)
    assert (result.status, result.tokens) == ("optimal", least_cost(corpus, SIZE, [2, 3], fair=True))


def test_whichever_byte_is_wrong_the_checkpoint_is_whole_or_gets_one_message(tmp_path):
    task = Task(mintok.Corpus.from_text("the theatre, then the other"), SIZE)
    first = mintok.solve(task.corpus, SIZE, out=tmp_path, time_limit=0)
    path, index = tmp_path / "checkpoint.npz", task.build_index()
    content, messages = path.read_bytes(), 0
    for place in range(0, len(content), 29):
        path.write_bytes(content[:place] + bytes([content[place] ^ 1 << place % 8]) + content[place + 1 :])
        try:
            state = Checkpoint(path).restore(Problem(index, task.budget), 1)
        except mintok.InputError as error:
            assert "is damaged" in str(error)
            messages += 1
        else:
            assert (state.incumbent.tokens, state.lower_bound) == (first.tokens, first.lower_bound)
    assert messages > 100


def test_every_field_of_a_record_has_a_stored_name():
    """After a rename, or with a new field, this fails until `RECORDS` says under which name it is stored."""
    stored_apart = {"problem", "incumbent", "tree", "constant", "children"}
    for kind, names in FIELDS.items():
        fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else kind._fields
        assert set(names.values()) == set(fields) - stored_apart, kind


@pytest.mark.slow
@pytest.mark.parametrize("sample", ["run-v3-blocks", "run-v4-blocks"])
def test_a_run_with_blocks_and_a_tree_keeps_them_and_resumes_to_the_optimum(tmp_path, sample):
    folder = shutil.copytree(SAMPLES / sample, tmp_path / "run")
    corpus, stored = mintok.Corpus.from_files(folder / "counts.tsv", counts=True), mintok.Result.load(folder)
    task, checkpoint = Task(corpus, stored.vocab_size), Checkpoint(folder / "checkpoint.npz")
    state = checkpoint.restore(Problem(task.build_index(checkpoint.has_dominance), task.budget), 1)
    assert len(state.tree.open) > 1 and tuple(state.rounds) == stored.rounds
    for node in state.tree.open:
        colours, _, cuts, _, solution, blocks = node.relaxation
        assert blocks and np.diff(cuts.start).all()
        bound = prove(state.problem, cuts, solution.multipliers, node.fixings, colours, Workers(), block_history=blocks)
        assert not node.history or bound.value > node.history[-1] - 1
    result = mintok.solve(corpus, stored.vocab_size, out=folder, resume=True)
    assert (result.status, result.tokens) == ("optimal", optimum(corpus, stored.vocab_size))
