"""mintok encode, decode and bpe."""

import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
from pathlib import Path

import pytest
import tokenizers

from languages import ENGLISH, RUSSIAN, awkward_strings
from mintok import Tokenizer
from mintok.text import batches
from mintok.text.pretokenizer import Pretokenizer
from mintok.tokenizer import streaming


@pytest.fixture(autouse=True)
def run_folder(tmp_path):
    Tokenizer(["мир".encode(), "好".encode(), "好".encode()[:2], b" a"], "none").save(tmp_path / "run")


@pytest.mark.parametrize(
    "data", [b"", b"\xef\xbb\xbfa\r\n\0\xff", gzip.compress(b"a", mtime=0), "мир".encode("utf-16")]
)
def test_any_file_comes_back_unchanged(command, monkeypatch, data):
    Path("file").write_bytes(data)
    encoded = command("encode run file")
    assert encoded.json == Tokenizer.load("run").encode(data)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(encoded.output)))
    assert command("decode run") == (0, data, "")


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_compressed_input_gets_a_warning(command, compress):
    Path("file").write_bytes(compress(b"BZh is text"))
    assert ("file looks compressed" in command("encode run file").errors) == (compress is not bytes)


def test_no_special_keeps_a_spelling_as_text(command):
    Tokenizer([], special_tokens=["<s>"]).save("run", force=True)
    Path("file").write_text("<s>")
    assert (command("encode run file").json, command("encode run file --no-special").json) == ([256], [*b"<s>"])


def test_show_marks_the_pieces(command):
    Path("file").write_bytes("мир a|\n好她\x1b".encode())
    assert command("encode run file --show").text == "мир| a|\\x7c|\\n|\n好|\\xe5\\xa5|\\xb9|\\x1b|\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [("1 2", "JSON list"), ("{}", "JSON list"), ("[1, true]", "item 2"), ("[[1]]", "item 1"), ("[260]", "0 to 259")],
)
def test_bad_ids(command, content, message):
    Path("ids").write_text(content)
    assert message in command("decode run ids").refusal


@pytest.mark.parametrize(
    "splitter", ["nanochat", "o200k", "none", Pretokenizer.choose(pattern=r"\w+|(?<=a) ")], ids=str
)
@pytest.mark.parametrize("compiled_from", [600, 10**9])
@pytest.mark.parametrize("encoder", ["fewest", "bpe"])
def test_a_stream_has_the_ids_of_the_whole(command, monkeypatch, splitter, compiled_from, encoder):
    for module in (batches, streaming):
        monkeypatch.setattr(module, "BATCH_CHARACTERS", 100)
    monkeypatch.setattr(streaming, "SCANNER_CHARACTERS", compiled_from)
    monkeypatch.setattr("mintok.text.opening.BLOCK_BYTES", 37)
    data = b"\xff\r\n<s>".join(text.encode() for text in awkward_strings(1, 200))
    vocabulary = [data[first : first + 2 + first % 2] for first in range(0, 900, 5)]
    tokenizer = Tokenizer(vocabulary, splitter, ["<s>"], encoder=encoder)
    tokenizer.save("run", force=True)
    Path("file").write_bytes(data)
    assert command("encode run file --no-special").json == tokenizer.encode(data, special=False)
    assert command("encode run file").text == json.dumps(tokenizer.encode(data)) + "\n"
    for content in (json.dumps(tokenizer.encode(data), indent=1).encode("utf-16"), command("encode run file").output):
        Path("ids").write_bytes(content)
        assert command("decode run ids") == (0, data, "")


@pytest.mark.parametrize("fault", ["", ",]", ",,1]", "]]", "],[1]", ", 1.5]", ', "a,b"]'])
def test_a_fault_late_in_a_stream_of_ids_is_an_error(command, monkeypatch, fault):
    monkeypatch.setattr(streaming, "BATCH_CHARACTERS", 1)
    monkeypatch.setattr("mintok.text.opening.BLOCK_BYTES", 1)
    Path("ids").write_text(f"[97, 97, 97{fault}")
    outcome = command("decode run ids")
    assert outcome.status == 2 and "must hold a JSON list" in outcome.errors


def test_missing_paths(command):
    assert "cannot read missing" in command("encode run missing").refusal
    assert "not the folder of a mintok run" in command("encode . missing").refusal


def test_encoding_loads_neither_a_compiler_nor_another_encoder(command):
    Path("file").write_text("a a")
    heavy = "{'numpy', 'numba', 'tokenizers'} & set(sys.modules)"
    script = f"import sys; from mintok.cli import main; main(['encode', 'run', 'file']); print({heavy})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[97, 256]\nset()\n"


def test_bpe_saves_the_baseline_of_solve(command):
    Path("text").write_text(ENGLISH + "<s>")
    options = "text --vocab-size 270 --special <s> --json"
    saved = command(f"bpe {options} --out bpe").json
    assert saved["tokens"] == command(f"solve {options} --time-limit 0").json["bpe_tokens"]
    ids = json.loads(Path("bpe/vocab.json").read_bytes())
    assert (len(ids), ids["<s>"]) == (270, 269)
    assert "--force" in command(f"bpe {options} --out bpe").refusal
    assert command(f"bpe {options} --out bpe --force").json == saved
    assert "at least 257" in command("bpe text --vocab-size 256 --special <s> --out other").refusal


@pytest.mark.parametrize(
    ("flags", "value"),
    [
        ("", sum),
        ("--forbid th --forbid-pattern ль", sum),
        ("--weights 1,9", lambda n: n[0] + 9 * n[1]),
        ("--fair", max),
    ],
)
def test_the_saved_bpe_is_a_whole_tokenizer_with_the_printed_count(command, flags, value):
    for name, text in (("a", ENGLISH + "<e>"), ("b", RUSSIAN)):
        Path(name).write_text(text)
    saved = command(f"bpe a b --vocab-size 330 --pretokenizer gpt2 --eos <e> {flags} --out bpe --json").json
    ids = [command(f"encode bpe {name}").json for name in "ab"]
    assert value(list(map(len, ids))) == saved["tokens"]
    assert command("pack bpe a --out a.bin --json").json["eos_id"] == ids[0][-1] == saved["vocab_size"] - 1
    two_files = tokenizers.ByteLevelBPETokenizer("bpe/vocab.json", "bpe/merges.txt")
    assert two_files.encode(RUSSIAN).ids == ids[1]


def test_bpe_leaves_a_run_and_another_tokenizer_alone(command):
    Path("text").write_text(ENGLISH)
    command("solve text --vocab-size 260 --time-limit 0 --out solved")
    assert "holds a run" in command("bpe text --vocab-size 260 --out solved --force").refusal
    assert "--force" in command("bpe text --vocab-size 260 --out run").refusal
    Path("run/chat_template.jinja").write_text("{{ older }}")
    assert command("bpe text --vocab-size 260 --out run --force").status == 0
    assert (len(Tokenizer.load("run")), Tokenizer.load("run").chat_template) == (260, None)
