"""Over random tokenizers and texts, the count is the library's, and the bound lies below it."""

import json
import random

import pytest
import tiktoken
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, processors
from tokenizers import pre_tokenizers as steps

import mintok
from foreign import save_ranks, saved, sentencepiece_model, split_by, trained, with_characters
from mintok.progress import Progress
from mintok.study.measured.fewest import Fewest
from mintok.study.measured.long_texts import in_windows
from mintok.study.measured.reader import count_text
from mintok.text.decoding import Reading
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from mintok.tokenizer.formats.imported import FIRST, LAST, MIDDLE, WHOLE, NoClaim
from mintok.tokenizer.importing import load_tokenizer

PARTS = [
    "the",
    "The",
    "then",
    "cat",
    "a",
    "ab",
    "1",
    "23",
    "²",
    "é",
    "e\u0301",
    "ﬁ",
    "磨",
    "坊",
    ".",
    "'s",
    "##",
    "<s>",
]
PARTS += [" "] * 9 + ["\n", "  ", "▁", "＜s＞"]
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


def random_tokenizer(generator, text):
    normaliser = normalizers.Sequence(generator.sample(NORMALISERS, generator.randint(0, 2)))
    splitters = generator.sample(SPLITTERS, generator.randint(0, 2))
    kind = generator.choice(["bytes", "bytes", "fallback", "BPE", "suffix", "Unigram", "WordPiece", "WordLevel"])
    if kind == "bytes":
        last = steps.ByteLevel(add_prefix_space=generator.random() < 0.5)
        options = generator.choice([{"size": 270}, {"size": 50, "initial_alphabet": []}])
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
    added = generator.sample(["<s>", "the", "  ", "a", "é", "cat"], generator.randint(0, 3))
    # The library panics if the white space that is a token gets stripped, by another token or by the normaliser.
    flags = ("single_word", "special", *(() if "  " in added else ("normalized", "lstrip", "rstrip")))
    for content in added:
        chosen = {"normalized": False} | {flag: generator.random() < 0.4 for flag in flags}
        tokenizer.add_tokens([AddedToken(content, **chosen)])
    return tokenizer


def counted(path, text_file, window=None, pretokenizer=None):
    imported = load_tokenizer(path)
    imported.complete(pretokenizer, ())
    imported.window = window or imported.window
    corpus, (source,) = count_text(imported, [str(text_file)], Reading(), Progress())
    return source.tokens, corpus


@pytest.mark.parametrize("block", range(3))
def test_random_hugging_face_tokenizers(tmp_path, block):
    claims = 0
    for seed in range(25 * block, 25 * block + 25):
        generator = random.Random(seed)
        text = random_text(generator, 40) + "a"
        theirs = random_tokenizer(generator, text + random_text(generator, 300))
        tokens = len(theirs.encode(text, add_special_tokens=False))
        theirs.post_processor = processors.BertProcessing(("<s>", 0), ("<s>", 0))
        theirs.enable_truncation(5)
        (tmp_path / "text").write_text(text, "utf-8")
        try:
            found = mintok.gap(saved(theirs, tmp_path), tmp_path / "text", gap=20)
        except NoClaim as reason:
            assert "unknown tokens" in str(reason) or "drops" in str(reason), seed
            continue
        claims += 1
        assert found.lower_bound <= found.best_tokens <= found.fewest_tokens <= found.tokens == tokens, seed
    assert claims >= 12


SETTINGS = [
    {},
    {"model_type": "unigram", "normalization_rule_name": "nmt_nfkc", "remove_extra_whitespaces": True},
    {"treat_whitespace_as_suffix": True, "user_defined_symbols": ["then", "a a"]},
    {"split_by_whitespace": False, "add_dummy_prefix": False},
]


@pytest.mark.parametrize("settings", SETTINGS)
def test_sentencepiece(tmp_path, settings):
    generator = random.Random(0)
    theirs = sentencepiece_model(tmp_path / "a.model", random_text(generator, 2000), 310, **settings)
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
def test_windows_give_the_words_of_the_whole_text(tmp_path):
    compared = 0
    for seed in range(40):
        generator = random.Random(seed)
        text = random_text(generator, 4000)
        path = saved(random_tokenizer(generator, text[:1500]), tmp_path)
        (tmp_path / "text").write_text(text, "utf-8")
        try:
            whole = counted(path, tmp_path / "text")
        except NoClaim:
            continue
        compared += 1
        assert counted(path, tmp_path / "text", 2048) == whole, seed
    assert compared >= 15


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


def test_the_fewest_tokens_against_every_segmentation():
    def fewest(word, places, start=0):
        lengths = [99]
        for end in range(start + 1, len(word) + 1):
            place = [[MIDDLE, LAST], [FIRST, WHOLE]][start == 0][end == len(word)]
            if places.get(word[start:end], 0) & place:
                lengths.append(1 + (fewest(word, places, end) if end < len(word) else 0))
        return min(lengths)

    generator = random.Random(0)
    for _ in range(500):
        places = {
            bytes(generator.choices(b"ab", k=generator.randint(1, 4))): generator.randrange(16) for _ in range(12)
        }
        word = bytes(generator.choices(b"ab", k=generator.randint(1, 7)))
        tokens = Fewest(places).improve(tuple(bytes([byte]) for byte in word))
        assert (b"".join(tokens), len(tokens)) == (word, min(fewest(word, places), len(word)))
