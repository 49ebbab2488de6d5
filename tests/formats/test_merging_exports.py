"""tiktoken and llama.cpp give our ids, and an export that would give others is refused."""

import json
import pickle
import random
import shutil
import subprocess
from pathlib import Path

import gguf
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

import mintok
from bases import NEW_TEXT, OLD_TEXT, like_gpt2, like_pythia, like_roberta, like_smollm, save_base
from languages import LANGUAGES, awkward_strings
from mintok import Corpus, InputError, Tokenizer
from mintok.baselines.bpe import train_bpe
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from token_strategies import texts, with_tokens

QWEN2 = PRESETS["llama3"].replace("{1,3}", "")
PATTERNS = [r"\w+", r"(?i)[a-s]{1,2}+|\s+$|^.", r" ?\p{Lu}\p{Ll}*?(?=\s)|[^\d\n]{2}", r"[a&&s]+|[]'-]|\P{L}{2}", QWEN2]


@pytest.fixture(scope="module")
def text():
    """The book's words, and other scripts. The long s is left out, since llama.cpp does not take it for an s."""
    book = random.Random(0).sample(Corpus.from_files("pride-and-prejudice").words, 2000)
    awkward = "<|end|>".join(awkward_strings(seed=0, count=300)).replace("ſ", "")
    return b"".join(book).decode() + "".join(LANGUAGES.values()) + awkward + "\\n<|en \n "


@pytest.fixture(scope="module")
def greedy(text):
    """It is learned unsplit, so a wrong split shows in the ids."""
    lines = [line.encode() for line in text.split("<|end|>")]
    return train_bpe(lines, [1] * len(lines), 2000).vocabulary


@pytest.fixture(scope="module")
def lists(greedy):
    """In the shuffled one, tokens rank before their parts, and no merge reaches some words."""
    return {"greedy": greedy, "shuffled": [*random.Random(0).sample(greedy, len(greedy)), b" truth", b" Elizabeth"]}


def llama_ids(path, text, *flags):
    if not shutil.which("llama-tokenize"):
        pytest.skip("llama.cpp's llama-tokenize is not on the PATH")
    Path("prompt").write_bytes(text.encode())
    options = ["--model", path, "--file", "prompt", "--ids", "--no-escape", "--log-disable", *flags]
    return json.loads(subprocess.check_output(["llama-tokenize", *options]))


def gguf_fields(path):
    return {name.rpartition(".")[2]: field.contents() for name, field in gguf.GGUFReader(path).fields.items()}


@pytest.mark.parametrize("pattern", [*PRESETS.values(), *PATTERNS], ids=range(len(PRESETS) + len(PATTERNS)))
@pytest.mark.parametrize(("order", "encoder"), [("greedy", "plain-bpe"), ("shuffled", "bpe")])
def test_tiktoken(text, lists, pattern, order, encoder):
    ours = Tokenizer(lists[order], Pretokenizer.choose("none", pattern), ["<|end|>"], encoder=encoder)
    theirs = pickle.loads(pickle.dumps(ours.to_tiktoken()))
    assert theirs.encode(text, allowed_special="all") == ours.encode(text)
    assert theirs.encode_ordinary(text) == ours.encode(text, special=False)
    assert (theirs.n_vocab, theirs.decode(ours.encode(text))) == (len(ours), text)


@settings(max_examples=150)
@given(with_tokens(texts("<s>")), st.sampled_from(list(PRESETS)), st.sampled_from(["bpe", "plain-bpe"]), st.booleans())
def test_any_list_gives_the_same_ids_in_tiktoken_or_is_refused(case, preset, encoder, has_unmerged):
    text, vocabulary = case
    unmerged = [token for token in vocabulary if token[1:]][:has_unmerged]
    ours = Tokenizer(vocabulary, preset, ["<s>"], encoder=encoder, unmerged=unmerged)
    try:
        theirs = ours.to_tiktoken()
    except InputError:
        assert unmerged or (encoder == "plain-bpe" and ours.encoder.unreached)
    else:
        assert theirs.encode(text, allowed_special="all") == ours.encode(text)


def test_the_printed_lines_load_the_rank_file_even_after_it_is_replaced(command, monkeypatch, text, lists):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "cache")
    for vocabulary in lists.values():
        ours = Tokenizer(vocabulary, "llama3", ["<|end|>", "'\"\x1b"], encoder="bpe")
        ours.save("run", force=True)
        printed = command("export run --to tiktoken --out new/ranks.tiktoken --force").text
        exec(printed[printed.index("import tiktoken") :], names := {})
        assert names["encoding"].encode(text, allowed_special="all") == ours.encode(text) and "\x1b" not in printed


@pytest.mark.parametrize(
    ("split", "order", "encoder", "name"),
    [
        ("llama3", "shuffled", "bpe", "llama-bpe"),
        ("llama3", "greedy", "plain-bpe", "llama-bpe"),
        ("llama3", "shuffled", "plain-bpe", "dbrx"),
        ("gpt2", "shuffled", "plain-bpe", "gpt-2"),
        ("gpt2", "greedy", "bpe", "gpt-2"),
        (Pretokenizer.choose(pattern=QWEN2), "shuffled", "plain-bpe", "qwen2"),
    ],
)
def test_llama_cpp(command, text, lists, split, order, encoder, name):
    ours = Tokenizer(lists[order], split, ["<|end|>", "<|en"], encoder=encoder, bos="<b>")
    ours.save("run")
    assert name in command("export run --to gguf --out a.gguf").text
    assert gguf_fields("a.gguf")["pre"] == name
    text += " truth"
    assert llama_ids("a.gguf", text) == ours.encode(text)
    assert llama_ids("a.gguf", text, "--no-parse-special") == ours.encode(text, special=False)


@pytest.mark.parametrize("vocabulary", [[], [b"abc"], [b"ab"]])
def test_a_gguf_file_has_the_roles_and_the_template(command, vocabulary):
    ours = Tokenizer(vocabulary, "llama3", encoder="bpe", bos="<b>", eos="<e>", pad="<p>", chat_template="{{ я }}")
    ours.save("run")
    command("export run --to gguf --out a.gguf")
    fields, first = gguf_fields("a.gguf"), 256 + len(vocabulary)
    assert [fields[f"{role}_token_id"] for role in ("bos", "eos", "padding")] == [first, first + 1, first + 2]
    assert (fields["add_bos_token"], fields["add_eos_token"], fields["chat_template"]) == (False, False, "{{ я }}")
    assert fields["token_type"] == [gguf.TokenType.NORMAL] * first + [gguf.TokenType.CONTROL] * 3
    assert llama_ids("a.gguf", "abc ab▁▁<e>") == ours.encode("abc ab▁▁<e>")


@pytest.mark.parametrize(
    ("to", "arguments", "reason"),
    [
        ("tiktoken", {"encoder": "fewest"}, "encoder is fewest"),
        ("tiktoken", {"encoder": "plain-bpe"}, "take 'xyz' as one token"),
        ("tiktoken", {"unmerged": [b"ab"]}, "merge into 'ab'"),
        ("tiktoken", {"special_tokens": ["<s>", "<s>>"]}, "'<s>' out of '<s>>'"),
        ("tiktoken", {"pretokenizer": Pretokenizer.choose(pattern=r"\bx")}, "no exact equivalent"),
        ("gguf", {"encoder": "fewest"}, "encoder is fewest"),
        *(("gguf", {"pretokenizer": name}, f"the {name} pattern") for name in ("nanochat", "gpt4", "o200k", "none")),
        ("gguf", {"pretokenizer": "gpt2"}, "no merge makes 'xyz'"),
        ("gguf", {"special_tokens": ["<a", "a>>"]}, "special tokens in '<a>>'"),
        ("gguf", {"special_tokens": ["ab"]}, "id of an ordinary token"),
        ("gguf", {"special_tokens": ["<\0>"]}, "NUL"),
        ("gguf", {"vocabulary": [b"</s>"]}, "for a special one"),
    ],
)
def test_what_would_give_other_ids_is_refused(command, to, arguments, reason):
    Tokenizer(**{"vocabulary": [b"ab", b"xyz"], "pretokenizer": "llama3", "encoder": "bpe"} | arguments).save("run")
    refusal = command(f"export run --to {to} --out file").refusal
    assert reason in refusal and "--encoder" in refusal and not Path("file").exists()


def test_a_token_that_is_never_a_pretoken_needs_no_look_up():
    ours = Tokenizer([b"x y"], "gpt2", encoder="plain-bpe")
    assert ours.to_tiktoken().encode("x y") == ours.encode("x y") == list(b"x y")


@pytest.mark.parametrize("to", ["tiktoken", "gguf"])
def test_a_file_is_replaced_only_by_force(command, to):
    Tokenizer([b"ab"], "llama3", encoder="bpe").save("run")
    Path("file").write_text("mine")
    assert "--force" in command(f"export run --to {to} --out file").refusal and Path("file").read_text() == "mine"
    assert command(f"export run --to {to} --out file --force").status == 0 and Path("file").read_bytes() != b"mine"
    assert command(f"export run --to {to} --out file").status == 0  # it would be the same
    assert "is a folder" in command(f"export run --to {to} --out run --force").refusal
    assert "is an input" in command(f"export run --to {to} --out run/tokenizer.json --force").refusal
    assert sorted(path.name for path in Path().iterdir()) == ["file", "run"]


def adapted(command, base, mode, **config):
    """The tokenizer of the folder `run`."""
    save_base(base, "base", tokenizer_config=config)
    Path("text").write_text(NEW_TEXT)
    size = base.get_vocab_size() + (10 if mode == "extend" else -30)
    assert command(f"solve text --{mode} base --vocab-size {size} --no-local-search --out run").status == 0
    return Tokenizer.load("run")


def adding(single):
    base = like_gpt2(["<s>", "<t>"])
    base.add_tokens(["  "])
    named = [(token, base.token_to_id(token)) for token in ("<s>", "<t>", "<|end|>")]
    base.post_processor = tokenizers.processors.TemplateProcessing(single, special_tokens=named)
    return base


@pytest.mark.parametrize("mode", ["extend", "prune"])
@pytest.mark.parametrize("make_base", [like_smollm, lambda: adding("<s> $A"), lambda: adding("<s> $A <|end|>")])
def test_an_extended_or_pruned_base(command, text, make_base, mode):
    roles = {} if make_base is like_smollm else {"bos_token": "<s>", "eos_token": "<|end|>"}
    ours, text = adapted(command, make_base(), mode, **roles), OLD_TEXT + NEW_TEXT + text
    assert ours.to_tiktoken().encode(text, allowed_special="all") == ours.encode(text)
    command("export run --to gguf --out a.gguf")
    assert llama_ids("a.gguf", text) == tokenizers.Tokenizer.from_file("run/tokenizer.json").encode(text).ids
    assert llama_ids("a.gguf", text, "--no-parse-special", "--no-bos") == ours.encode(text, special=False)


def with_ids_reversed():
    data = json.loads(like_gpt2().to_str())
    data["model"]["vocab"] = dict(zip(data["model"]["vocab"], reversed(data["model"]["vocab"].values()), strict=True))
    return tokenizers.Tokenizer.from_str(json.dumps(data))


@pytest.mark.parametrize(
    ("make_base", "formats", "reason"),
    [
        (like_pythia, ["tiktoken", "gguf"], "NFC"),
        (like_roberta, ["tiktoken", "gguf"], "<mask>"),
        (with_ids_reversed, ["tiktoken"], "ids do not follow its merges"),
        (lambda: adding("<s> <t> $A"), ["gguf"], "only BOS and EOS"),
    ],
)
def test_a_base_that_would_give_other_ids_is_refused(command, make_base, formats, reason):
    adapted(command, make_base(), "extend")
    for to in ("tiktoken", "gguf"):
        outcome = command(f"export run --to {to} --out {to}")
        assert reason in outcome.refusal if to in formats else outcome.status == 0


def test_a_run_that_had_the_llama3_pattern_as_its_own_resumes_under_the_preset(tmp_path):
    for split in (Pretokenizer("custom", PRESETS["llama3"]), "llama3"):
        result = mintok.solve(Corpus.from_text("ab ab abc", pretokenizer=split), 258, out=tmp_path, resume=True)
        assert (result.status, result.tokens) == ("optimal", 4)
    assert result.scope["pretokenizer"] == "llama3"
