"""`mintok count`, its file, and runs that are made from it."""

import dataclasses
import gzip
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mintok
from languages import LANGUAGES
from mintok.errors import InputError
from mintok.study import shard_counting
from mintok.text.corpus import Corpus
from mintok.text.counts_file import read_counts, write_counts
from mintok.text.decoding import Reading
from mintok.text.documents import given_documents
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from mintok.text.tally import Tally

SAMPLE = Path(__file__).parents[1] / "samples" / "counts-v1.counts"
OPTIONS = "--pretokenizer gpt2 --special <s> --field body"


@pytest.fixture
def shards(tmp_path):
    (tmp_path / "shards").mkdir()
    for name, text in LANGUAGES.items():
        records = [json.dumps({"body": line + "<s>"}) for line in text.splitlines(keepends=True)]
        (tmp_path / "shards" / f"{name}.jsonl").write_text("\n".join(records))
    return Corpus.from_files(tmp_path / "shards", pretokenizer="gpt2", special_tokens=["<s>"], field="body")


def read(*paths):
    return dataclasses.replace(Corpus.from_files(paths), name="shards")


def test_counts_lose_nothing_and_add_up(command, shards):
    assert f"{len(shards.words)} distinct" in command(f"count shards --out all.counts {OPTIONS}").text
    for name in LANGUAGES:
        assert command(f"count shards/{name}.jsonl --out parts/{name}.counts {OPTIONS}").text
    assert read("all.counts") == read("parts") == shards
    assert command("count parts --out parts/sum.counts").text
    assert "is an input" in command("count parts --out parts/sum.counts --force").refusal
    assert Path("parts/sum.counts").read_bytes() == Path("all.counts").read_bytes()


@given(st.lists(st.binary(max_size=30), max_size=5), st.sampled_from(list(PRESETS)))
def test_any_text_comes_back_from_its_file(documents, name):
    tally = Tally(Pretokenizer.choose(name), ("\0", "<s>"), Reading(raw=True, field="text"))
    tally.add_documents(given_documents([b"x", *documents], tally.reading, bool))
    write_counts(tally, file := io.BytesIO())
    again = read_counts([gzip.decompress(file.getvalue())], "a.counts")
    assert Corpus.from_tally(again, "a") == Corpus.from_tally(tally, "a")


def test_version_1_still_opens(shards):
    assert dataclasses.replace(read(SAMPLE), unicode=shards.unicode, notes=()) == shards


@pytest.mark.parametrize(("content", "flag"), [(b"a\xff\t\r\n b", "raw"), (b"a b\t3\nc\t99999999999\n", "counts")])
def test_counts_of_raw_bytes_and_of_tables(command, content, flag):
    Path("shards").write_bytes(content)
    assert command(f"count shards --out a.counts --{flag}").text
    assert read("a.counts") == Corpus.from_files("shards", **{flag: True})


def test_a_run_from_counts_verifies_on_them_and_on_the_text(command, shards):
    # Neither the counts nor the run become part of the text that they lie in.
    assert command(f"count shards --out shards/all.counts {OPTIONS}").text
    solve = "--vocab-size 263 --eos <|end|> --out shards/run --json"
    first = command(f"solve shards/all.counts {solve}").json
    assert command("report shards/run").text
    again = command(f"solve shards {solve} --resume {OPTIONS}").json
    assert (first["scope"], first["vocabulary_hex"]) == (again["scope"], again["vocabulary_hex"])
    assert command("verify shards/run --text shards").status == 0
    assert command("verify shards/run --text shards/all.counts").status == 0
    assert command("verify shards/run --text shards/english.jsonl").status == 1


def test_counts_made_in_another_way_are_refused(command, shards):
    assert command(f"count shards --out a.counts {OPTIONS}").text
    for option in ("--pretokenizer gpt4", "--special <pad>", "--raw", "--field id"):
        assert "a.counts was counted with" in command(f"count a.counts --out b.counts {option}").refusal
    content = gzip.decompress(Path("a.counts").read_bytes())
    Path("old.counts").write_bytes(content.replace(shards.unicode.encode(), b"9.0.0", 1))
    assert read("old.counts").scope()["unicode"] == "9.0.0"
    with pytest.raises(InputError, match=f"Unicode version '9.0.0', and here it is '{shards.unicode}'"):
        read("a.counts", "old.counts")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"format_version": 1', b'"format_version": 2', "format version 2"),
        (b'"words": ', b'"words": 1', "damaged counts"),
        (b'"characters": ', b'"characters": -', "damaged counts"),
        (b" 1\n", b" 0\n", "damaged counts"),
        (b"\n0a ", b"\nzz ", "damaged counts"),
    ],
)
def test_a_damaged_file(tmp_path, old, new, message):
    (tmp_path / "a.counts").write_bytes(gzip.decompress(SAMPLE.read_bytes()).replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.counts")


def test_nothing_else_is_overwritten(command):
    Path("words.counts").write_text("a\t1\n")
    assert "is an input" in command("count words.counts --counts --out words.counts").refusal
    assert "must end in .counts" in command("count words.counts --out words.txt").refusal
    assert "a worker cannot read" in command("count - --out a.counts --scheduler unused").refusal
    assert Corpus.from_files("words.counts", counts=True).words == (b"a",)


def test_a_worker_must_have_the_same_file(shards):
    blank = Tally(shards.pretokenizer, (), shards.reading)
    with pytest.raises(InputError, match="same paths"):
        shard_counting.count_on_worker(mintok.__version__, blank, [(str(SAMPLE), 1)])
    with pytest.raises(InputError, match="a worker has mintok"):
        shard_counting.count_on_worker("0.0", blank, [])


# Of the two workers, the first to be given the Persian shard dies in the middle of its task.
WORKER = """
import asyncio, os, signal, sys
import distributed
from mintok.study import shard_counting

def add_files(tally, files, real=shard_counting.add_files):
    real(tally, files)
    if any("persian" in file for file in files) and not os.path.exists("killed"):
        open("killed", "w").close()
        os.kill(os.getpid(), signal.SIGKILL)

async def work():
    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with distributed.Worker(sys.argv[1], nthreads=1, local_directory=".", **private) as worker:
        await worker.finished()

shard_counting.add_files = add_files
asyncio.run(work())
"""


@pytest.mark.slow
def test_dask_gives_the_local_file_though_a_worker_is_killed(command, shards):
    from distributed import LocalCluster

    private = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, silence_logs=50, **private) as cluster:
        workers = [subprocess.Popen([sys.executable, "-c", WORKER, cluster.scheduler_address]) for _ in range(2)]
        try:
            cluster.wait_for_workers(2, timeout=120)
            assert command(f"count shards --out far.counts --scheduler {cluster.scheduler_address} {OPTIONS}").text
            assert Path("killed").exists()
            assert (
                "has no field 'text'"
                in command(f"count shards --out bad.counts --scheduler {cluster.scheduler_address}").errors
            )
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert command(f"count shards --out near.counts {OPTIONS}").text
    assert Path("far.counts").read_bytes() == Path("near.counts").read_bytes()


def test_a_run_that_read_jsonl_as_plain_text_resumes_and_verifies(command, shards):
    solve = "solve shards/english.jsonl --vocab-size 260 --out run --json"
    first = command(f"{solve} --format text").json
    assert "format" not in first["scope"]["reading"]
    assert command(f"{solve} --resume").json["scope"] == first["scope"]
    assert command("verify run --text shards/english.jsonl").status == 0
