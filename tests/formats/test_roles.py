"""BOS, EOS, pad and the chat template, and the how-to page that uses them."""

import gzip
import json
import pickle
import re
import shlex
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mintok
from languages import ENGLISH, LANGUAGES
from mintok import Corpus, InputError, Tokenizer
from mintok.cli import main
from mintok.formats.roles import Roles
from mintok.text.pretokenizer import PRESETS

PAGE = Path(__file__).parents[2] / "docs" / "training-data.md"


def test_the_how_to_runs(command):
    texts = list(LANGUAGES.values())
    Path("shards").mkdir()
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts[:2])
    Path("shards/0.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    pyarrow.parquet.write_table(pyarrow.table({"text": texts[2:]}), "shards/1.parquet")
    names = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(), re.DOTALL):
        if language == "jinja":
            Path("chat.jinja").write_text(block)
        elif language == "python":
            exec(block, names)
        else:
            for line in block.replace("\\\n", "").splitlines():
                assert main(shlex.split(line)[1:]) == 0

    ours, theirs, batch = Tokenizer.load("runs/mine"), names["tokenizer"], names["batch"]
    short = ours.encode("A short one.")
    padding = batch["input_ids"].shape[1] - len(short)
    assert padding > 0
    assert batch["input_ids"][0].tolist() == short + ours.encode("<|pad|>") * padding
    assert batch["attention_mask"][0].tolist() == [1] * len(short) + [0] * padding
    assert names["prompt"]["input_ids"] == ours.encode("<|bos|><|turn|>user: Hello<|eos|><|turn|>assistant:")
    assert len(theirs) == ours.vocab_size
    assert theirs.decode(names["ids"].tolist()) == "".join(text + "<|eos|>" for text in texts)
    assert len(names["ids"]) == mintok.Result.load("runs/mine").tokens + len(texts)
    assert (names["x"][:, 1:] == names["y"][:, :-1]).all()


def test_roles_are_special_tokens_and_survive_saving_and_pickling(tmp_path):
    tokenizer = Tokenizer(
        [b"ab"], special_tokens=["<e>", "<x>"], bos="<b>", eos="<e>", pad="<e>", chat_template="{{я}}"
    )
    (tmp_path / "chat_template.jinja").write_text("{{ older }}")
    tokenizer.save(tmp_path, force=True)
    for copy in (Tokenizer.load(tmp_path), pickle.loads(pickle.dumps(tokenizer))):
        assert (copy.bos, copy.eos, copy.pad, copy.chat_template) == ("<b>", "<e>", "<e>", "{{я}}")
        assert copy.encode("<e><x><b>ab") == [257, 258, 259, 256]
        assert copy.encode_batch(["<e>ab"], special=False) == [[*b"<e>", 256]]


def test_solve_makes_a_role_a_special_token(command):
    Path("text").write_text(ENGLISH + "<e>")
    solved = command("solve text --vocab-size 260 --eos <e> --out run --json").json
    assert (solved["scope"]["special_tokens"], solved["text"]["special_count"]) == (["<e>"], 1)
    result = mintok.solve(Corpus.from_text(ENGLISH), 260, eos="<e>")
    assert (result.tokenizer.vocab_size, result.tokenizer.eos, result.tokens) == (260, "<e>", solved["tokens"] - 1)
    with pytest.raises(InputError, match="counted without the special token '<e>'"):
        mintok.solve(Corpus.from_files("text"), 260, eos="<e>")


PIECES = st.lists(st.sampled_from(["a", "s", "ll", "L", "'", "<", ">", " ", "1", "<s>", "я"]), max_size=4).map("".join)


@settings(max_examples=300)
@given(st.sampled_from(list(PRESETS)), PIECES, PIECES.filter(bool), PIECES, st.sampled_from([[], ["<s>"], ["ll"]]))
def test_a_role_cannot_join_a_counted_corpus_that_spells_it(name, before, token, after, specials):
    corpus = Corpus.from_text(f"{before}{token}{after}.", pretokenizer=name, special_tokens=specials)
    assert Roles(eos=f"{token}#").add_to(corpus).special_tokens == (*specials, f"{token}#")
    if token not in specials:
        with pytest.raises(InputError, match="may spell it"):
            Roles(eos=token).add_to(corpus)


def test_pieces_that_no_preset_would_leave_do_not_count_as_a_spelling():
    corpus = Corpus.from_text("<|\nend\nof\ntext\n|>".replace("\n", "1"))
    assert Roles(eos="<|endoftext|>").add_to(corpus).special_tokens == ("<|endoftext|>",)


def test_a_template_is_text_or_a_file_as_editors_save_it(tmp_path):
    path = tmp_path / "chat.jinja"
    path.write_bytes("\ufeff{{ a }}\r\nя".encode())
    assert {Roles.choose(chat_template=given).chat_template for given in (path, str(path), "{{ a }}\nя")} == {
        "{{ a }}\nя"
    }
    for content, message in ((b"{{ \xff", "not UTF-8: see byte 3"), (b"", "not a Jinja")):
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            Roles.choose(chat_template=path)
