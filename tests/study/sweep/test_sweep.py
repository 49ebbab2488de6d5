"""What a sweep solves, measures and refuses. The cells are solved in the test's own process."""

import json
import shutil
from pathlib import Path

import pytest

import mintok
from foreign import sentencepiece_model
from mintok.baselines.bpe import train_bpe
from mintok.cli import main
from mintok.study.sweep.manifest import Manifest, hold_sweep_folder
from mintok.tokenizer.encoders import PlainBpe
from mintok_check import check_run
from sweeps import ENDLESS_CELL, ENGLISH, UNSEEN, read_table, result_stamps, write_texts
from sweeps import finished as finished
from sweeps import in_process as in_process
from sweeps import out as out

pytestmark = pytest.mark.usefixtures("in_process")


def test_each_cell_is_a_run_that_verifies(out):
    rows = read_table(out / "results.csv")
    assert len(rows) == 4
    for row in rows:
        verdict = check_run(out / "cells" / row["cell"], [str(out.parent / f"{row['text']}.txt")])
        assert (row["status"], row["verified"]) == ("optimal", "true")
        assert int(row["tokens"]) == verdict.tokens == verdict.lower_bound
        assert f"mintok {mintok.__version__}" in row["versions"] and row["processor"]


def test_a_row_measures_bpe_and_the_held_out_text(out):
    row = read_table(out / "results.csv")[1]
    corpus, unseen = mintok.Corpus.from_text(ENGLISH), mintok.Corpus.from_text(UNSEEN + ENGLISH[:30])
    slots = int(row["vocab_size"]) - 256
    bpe = [train_bpe(corpus.words, corpus.counts, size) for size in range(40)]
    enough = next(size for size in range(40) if bpe[size].tokens <= int(row["tokens"]))
    assert int(row["bpe_extra_slots"]) == enough - slots > 0

    before = result_stamps(out)
    (out.parent / "unseen.txt").write_text(UNSEEN + ENGLISH[:30], "utf-8")
    assert main(["sweep", str(out.parent / "sweep.toml"), "--out", str(out)]) == 0
    assert result_stamps(out) == before
    row, encode = read_table(out / "results.csv")[1], PlainBpe(bpe[slots].vocabulary).segment
    tokenizer = mintok.Tokenizer.load(out / "cells" / row["cell"])
    assert int(row["held_out_tokens"]) == len(tokenizer.encode(UNSEEN + ENGLISH[:30]))
    by_bpe = sum(len(encode(word)) * count for word, count in zip(unseen.words, unseen.counts, strict=True))
    assert int(row["held_out_bpe_tokens"]) == by_bpe


def test_a_stored_cell_is_neither_solved_nor_measured_again(command):
    sample = Path(__file__).parents[2] / "samples" / "sweep-v2-cell"
    shutil.copytree(sample, ".", dirs_exist_ok=True)
    stamps = {path: path.stat().st_mtime_ns for path in Path("out/cells").glob("*/*.json")}
    assert {"result.json", "machine.json", "measures.json"} <= {path.name for path in stamps}
    Path("out/results.csv").unlink()
    assert command("sweep sweep.toml --out out").status == 0
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}
    (row,), (stored,) = read_table("out/results.csv"), read_table(sample / "out" / "results.csv")
    assert (stored | {"format_version": "3"}).items() <= row.items() and row["verified"] == "true"


def test_the_terminal_tells_of_each_cell(command, out):
    shutil.rmtree(out / "cells" / "english_nanochat_260")
    *_, started, ended = command("sweep sweep.toml --out out").errors.splitlines()
    row = read_table(out / "results.csv")[0]
    assert started == "Started english_nanochat_260."
    assert ended.startswith(
        f"[4/4] english_nanochat_260: optimal, {row['tokens']} tokens, BPE {float(row['bpe_gap_percent']):+.2f}%, "
        f"held out {row['held_out_tokens']} (BPE {float(row['held_out_bpe_gap_percent']):+.2f}%), "
    )


def test_a_failing_cell_does_not_stop_the_others(command, out):
    broken, *_, missing = sorted((out / "cells").iterdir())
    (broken / "result.json").unlink()
    (broken / "checkpoint.npz").write_bytes(b"torn")
    shutil.rmtree(missing)
    outcome = command("sweep sweep.toml --out out")
    assert outcome.status == 1 and f"error: {broken.name}: the checkpoint" in outcome.errors
    rows = {row["cell"]: row for row in read_table(out / "results.csv")}
    failed = rows.pop(broken.name)
    assert (failed["status"], failed["tokens"]) == ("failed", "") and "damaged" in failed["error"]
    assert {row["status"] for row in rows.values()} == {"optimal"}


def test_a_claim_that_does_not_verify_never_reaches_the_table(command, out):
    path = out / "cells" / "english_nanochat_260" / "result.json"
    result = json.loads(path.read_text())
    path.write_text(json.dumps(result | {"tokens": result["tokens"] - 1, "lower_bound": result["tokens"] - 1}))
    assert command("sweep sweep.toml --out out").status == 1
    row = read_table(out / "results.csv")[0]
    assert (row["status"], row["verified"]) == ("failed", "false") and "did not verify" in row["error"]


def test_a_changed_text_is_refused(command, out):
    (out.parent / "english.txt").write_text("another text")
    assert "was solved with another text" in command("sweep sweep.toml --out out").refusal


def test_a_folder_that_is_in_use_is_refused(command, out):
    with hold_sweep_folder(out, Manifest(title="first")):
        assert "another sweep is using" in command("sweep sweep.toml --out out").refusal
    assert "is not a sweep's folder" in command("sweep sweep.toml --out out/cells/english_nanochat_260").refusal
    assert "at least 1" in command("sweep sweep.toml --out out --workers 0").refusal


def test_only_a_longer_time_limit_reopens_a_cell(command, tmp_path):
    write_texts(tmp_path)
    stamps = []
    for seconds in (0, 0, 0.01):
        (tmp_path / "sweep.toml").write_text(f"time_limit = {seconds}{ENDLESS_CELL}")
        assert "1 out of time" in command("sweep sweep.toml --out out").text
        stamps.append(result_stamps(tmp_path / "out"))
    assert stamps[0] == stamps[1] != stamps[2]
    assert "Resuming" in next(tmp_path.glob("out/cells/*/log.txt")).read_text()


@pytest.mark.slow
def test_tokenizers_are_an_axis(command):
    Path("a.jsonl").write_text(json.dumps({"body": ENGLISH}) + "\n")
    narrow = sentencepiece_model("narrow.model", "ab ab", 10, byte_fallback=False)
    wide = sentencepiece_model("wide.model", ENGLISH, 280)
    config = 'tokenizers = ["narrow.model", "wide.model"]\ntexts.a = { inputs = "a.jsonl", field = "body" }'
    Path("s.toml").write_text(config)
    assert "1 optimal, 1 without a claim" in command("sweep s.toml --out out").text
    row, unclaimed = read_table("out/results.csv")
    alone = command("gap wide.model a.jsonl --field body --json").json
    assert (row["tokenizer"], int(row["tokenizer_tokens"])) == ("wide", len(wide.encode(ENGLISH)))
    assert (int(row["lower_bound"]), int(row["learned_slots"])) == (alone["lower_bound"], alone["learned_slots"])
    assert f"has {narrow.encode(ENGLISH).count(narrow.unk_id())} unknown tokens" in unclaimed["error"]
    assert "0 to run" in command("sweep s.toml --out out").errors
    assert command("report out").status == command(f"report out/cells/{row['cell']}").status == 0
    assert Path("out/report/tokenizers.svg").exists() and Path(f"out/cells/{row['cell']}/report/losses.svg").exists()


def test_a_sweep_from_before_records_goes_on_reading_them_as_text(command):
    Path("a.jsonl").write_text('{"text": "ab"}')
    Path("s.toml").write_text('vocab_sizes = 256\ntexts.a.inputs = "a.jsonl"')
    Path("old").mkdir()
    Path("old/sweep.json").write_text('{"format_version": 1, "title": "s"}')
    for _ in range(2):
        assert "as plain text" in command("sweep s.toml --out old").errors
        assert read_table("old/results.csv")[0]["tokens"] == "14"


def test_force_solves_afresh_only_the_cells_whose_text_changed(command, out):
    before = result_stamps(out)
    (out.parent / "english.txt").write_text("another text")
    assert "--force" in command("sweep sweep.toml --out out").refusal
    assert command("sweep sweep.toml --out out --force").status == 0
    assert {cell for cell, stamp in result_stamps(out).items() if stamp != before[cell]} == {
        "english_nanochat_260",
        "english_nanochat_264",
    }


def test_a_finished_cell_takes_the_template_that_the_config_now_names(command):
    Path("a.txt").write_text("abab")
    Path("sweep.toml").write_text('vocab_sizes = 257\ntexts.a = { inputs = "a.txt", chat_template = "chat.jinja" }')
    for template in ("{{ one }}", "{{ two }}"):
        Path("chat.jinja").write_text(template)
        assert command("sweep sweep.toml --out out").status == 0
        assert mintok.Tokenizer.load("out/cells/a_nanochat_257").chat_template == template


def test_a_sweep_of_the_first_release_goes_on_reading_side_files(command):
    shutil.copytree(Path(__file__).parents[2] / "samples" / "run-v2-side-files", ".", dirs_exist_ok=True)
    shutil.copytree("run", "out/cells/play_nanochat_260")
    Path("out/sweep.json").write_text('{"format_version": 1, "title": "old", "reads_records": true}')
    Path("sweep.toml").write_text('vocab_sizes = 260\ntexts.play.inputs = "shards"')
    assert command("sweep sweep.toml --out out").status == command("sweep sweep.toml --out new").status == 0
    (old,), (new,) = read_table("out/results.csv"), read_table("new/results.csv")
    assert old["verified"] == new["verified"] == "true"
    assert int(old["bytes"]) - int(new["bytes"]) == Path("shards/README.md").stat().st_size
