"""Over random tokenizers and texts, the count is the library's, and the bound lies below it."""

import json
import random

import pytest
import tiktoken
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, processors
from tokenizers import pre_tokenizers as steps

import mintok
from foreign import save_ranks, saved, sentencepiece_model, split_by, trained, with_characters
from mintok.formats.imported import FIRST, LAST, MIDDLE, WHOLE, NoClaim
from mintok.formats.importing import load_tokenizer
from mintok.progress import Progress
from mintok.study.measured.measuring import Improver
from mintok.study.measured.reader import count_text
from mintok.text.decoding import Reading
from mintok.text.long_texts import in_windows
from mintok.text.pretokenizer import PRESETS, Pretokenizer

PARTS = ["the", "The", "then", "cat", "a", "ab", "1", "23", "²", "é", "e\u0301", "ﬁ", "磨", "坊", ".", "'s", "##"]
PARTS += ["<s>", *" " * 9, "\n", "  ", "▁", "＜s＞"]
NORMALISERS = [
    *(normalizers.NFC(), normalizers.NFKC(), normalizers.NFD(), normalizers.Lowercase(), normalizers.Strip()),
    *(normalizers.StripAccents(), normalizers.BertNormalizer(), normalizers.Prepend("▁")),
    *(normalizers.Replace(" ", "▁"), normalizers.Replace(Regex(" {2,}"), " ")),
]
SPLITTERS = [
    *(steps.Whitespace(), steps.WhitespaceSplit(), steps.BertPreTokenizer(), steps.UnicodeScripts()),
    *(steps.Digits(True), steps.Punctuation("contiguous"), steps.Metaspace(), steps.Metaspace("▁", "first", False)),
    *(split_by(" ", "merged_with_next"), split_by(" ", "merged_with_previous"), split_by(PRESETS["nanochat"])),
    *(split_by(r"(?=(\d{3})+(?!\d))"), split_by(r"\w+", "removed", invert=True), split_by("(?m:.{3})")),
]


def random_text(generator, parts):
    return "".join(generator.choices(PARTS, k=parts))


def some(choices, most):
    return st.lists(st.sampled_from(choices), max_size=most, unique_by=id)


@st.composite
def tokenizers_for(draw, text):
    normaliser = normalizers.Sequence(draw(some(NORMALISERS, 2)))
    splitters = draw(some(SPLITTERS, 2))
    kind = draw(st.sampled_from(["bytes", "bytes", "fallback", "BPE", "suffix", "Unigram", "WordPiece", "WordLevel"]))
    if kind == "bytes":
        last = steps.ByteLevel(add_prefix_space=draw(st.booleans()))
        options = draw(st.sampled_from([{"size": 270}, {"size": 50, "initial_alphabet": []}]))
        tokenizer = trained(steps.Sequence([*splitters, last]), text=text, **options)
        tokenizer.normalizer = normaliser
    else:
        model = getattr(models, kind)(unk_token="<unk>") if kind.startswith("Word") else None
        options = {"end_of_word_suffix": "</w>"} if kind == "suffix" else {}
        model = models.Unigram() if kind == "Unigram" else model
        splitter = steps.Sequence(splitters) if splitters else None
        tokenizer = with_characters(model, splitter, normaliser, text=text.replace("\n", " \n\t"), **options)
    if kind == "fallback":
        data = json.loads(tokenizer.to_str())
        entries = data["model"]["vocab"]
        entries |= {f"<0x{byte:02X}>": len(entries) + byte for byte in range(256)}
        data["model"]["byte_fallback"] = True
        tokenizer = Tokenizer.from_str(json.dumps(data))
    added = draw(some(["<s>", "the", "  ", "a", "é", "cat"], 3))
    # The library panics if the white space that is a token gets stripped, by another token or by the normaliser.
    flags = ("single_word", "special", *(() if "  " in added else ("normalized", "lstrip", "rstrip")))
    for content in added:
        chosen = {"normalized": False} | {flag: draw(st.booleans()) for flag in flags}
        tokenizer.add_tokens([AddedToken(content, **chosen)])
    return tokenizer


def counted(path, text_file, window=None, pretokenizer=None):
    imported = load_tokenizer(path)
    imported.complete(pretokenizer, ())
    imported.window = window or imported.window
    corpus, (source,) = count_text(imported, [str(text_file)], Reading(), Progress())
    return source.tokens, corpus


@settings(max_examples=50, suppress_health_check=[HealthCheck.too_slow])
@given(st.lists(st.sampled_from(PARTS), min_size=10, max_size=40), st.data())
def test_any_hugging_face_tokenizer(tmp_path_factory, parts, data):
    text, folder = "".join(parts) + "a", tmp_path_factory.mktemp("gap")
    theirs = data.draw(tokenizers_for(text + random_text(random.Random(0), 300)))
    tokens = len(theirs.encode(text, add_special_tokens=False))
    theirs.post_processor = processors.BertProcessing(("<s>", 0), ("<s>", 0))
    theirs.enable_truncation(5)
    (folder / "text").write_text(text, "utf-8")
    try:
        found = mintok.gap(saved(theirs, folder), folder / "text", gap=20)
    except NoClaim as reason:
        assert "unknown tokens" in str(reason) or "drops" in str(reason)
        reject()
    assert found.lower_bound <= found.best_tokens <= found.fewest_tokens <= found.tokens == tokens


SETTINGS = [
    {},
    {"model_type": "unigram", "normalization_rule_name": "nmt_nfkc", "remove_extra_whitespaces": True},
    {"treat_whitespace_as_suffix": True, "user_defined_symbols": ["then", "a a"]},
    {"split_by_whitespace": False, "add_dummy_prefix": False},
]


@pytest.mark.parametrize("options", SETTINGS)
def test_sentencepiece(tmp_path, options):
    generator = random.Random(0)
    theirs = sentencepiece_model(tmp_path / "a.model", random_text(generator, 2000), 310, **options)
    text = random_text(generator, 60) + "\nЖ"
    (tmp_path / "text").write_text(text, "utf-8")
    found = mintok.gap(tmp_path / "a.model", tmp_path / "text", gap=20)
    assert found.lower_bound <= found.fewest_tokens <= found.tokens == len(theirs.encode(text))
    assert found.vocab_size == theirs.get_piece_size()
    text = random_text(generator, 20_000)
    (tmp_path / "text").write_text(text, "utf-8")
    whole, windowed = (counted(tmp_path / "a.model", tmp_path / "text", window) for window in (None, 8192))
    assert whole == windowed and whole[0] == len(theirs.encode(text))


def test_sentencepiece_s_words_start_at_spaces(tmp_path):
    sentencepiece_model(tmp_path / "a.model", "the cat sat on the mat\n" * 9, 280)
    (tmp_path / "text").write_text("the  cat.\nsat")
    assert set(counted(tmp_path / "a.model", tmp_path / "text")[1].words) == {b" the", b" ", b" cat.", b"\n", b"sat"}


@pytest.mark.slow
@settings(max_examples=25, suppress_health_check=[HealthCheck.too_slow])
@given(st.integers(0, 99), st.data())
def test_windows_give_the_words_of_the_whole_text(tmp_path_factory, seed, data):
    text, folder = random_text(random.Random(seed), 4000), tmp_path_factory.mktemp("windows")
    path = saved(data.draw(tokenizers_for(text[:1500])), folder)
    (folder / "text").write_text(text, "utf-8")
    try:
        whole = counted(path, folder / "text")
    except NoClaim:
        reject()
    assert counted(path, folder / "text", 2048) == whole


@pytest.mark.parametrize("name", [name for name, pattern in PRESETS.items() if pattern])
def test_tiktoken_in_windows(tmp_path, name):
    ranks = save_ranks(tmp_path / "ranks", [b"th", b"the", b" the", b"  ", b"23", b"123", b"\n\n", b"e "])
    text = random_text(random.Random(1), 5000)
    (tmp_path / "text").write_text(text, "utf-8")
    tokens, corpus = counted(tmp_path / "ranks", tmp_path / "text", 2048, Pretokenizer.choose(name))
    theirs = tiktoken.Encoding(name, pat_str=PRESETS[name], mergeable_ranks=ranks, special_tokens={})
    ours = mintok.Corpus.from_text(text, pretokenizer=name)
    assert (tokens, corpus.words, corpus.counts) == (len(theirs.encode(text)), ours.words, ours.counts)
    assert corpus.scope() == ours.scope()


def test_a_text_that_never_splits_is_refused():
    with pytest.raises(mintok.InputError, match="no place where"):
        list(in_windows(["a" * 1000] * 9, lambda text: [text], str, 1000))


def ab(longest):
    return st.text("ab", min_size=1, max_size=longest).map(str.encode)


@settings(max_examples=200)
@given(ab(7), st.dictionaries(ab(3), st.integers(0, 15) | st.just(15), min_size=6))
def test_the_fewest_tokens_against_every_segmentation(word, places):
    def fewest(word, places, start=0):
        lengths = [99]
        for end in range(start + 1, len(word) + 1):
            place = [[MIDDLE, LAST], [FIRST, WHOLE]][start == 0][end == len(word)]
            if places.get(word[start:end], 0) & place:
                lengths.append(1 + (fewest(word, places, end) if end < len(word) else 0))
        return min(lengths)

    tokens = Improver(places).improve(tuple(bytes([byte]) for byte in word))
    assert (b"".join(tokens), len(tokens)) == (word, min(fewest(word, places), len(word)))
