"""Tokenizers that the real libraries train, for the tests that measure them."""

import base64
from pathlib import Path

import sentencepiece
from tokenizers import Regex, Tokenizer, models, trainers
from tokenizers import pre_tokenizers as steps

from languages import LANGUAGES, awkward_strings
from mintok.text.pretokenizer import PRESETS

TRAINING_TEXT = "".join([*LANGUAGES.values(), *awkward_strings(seed=5, count=60)]).replace("\r", "")


def then_bytes(*splits):
    return steps.Sequence([*splits, steps.ByteLevel(add_prefix_space=False, use_regex=False)])


def split_by(pattern, behaviour="isolated", invert=False):
    return steps.Split(Regex(pattern), behaviour, invert=invert)


def trained(pre_tokenizer=None, *, size=400, model=None, text=TRAINING_TEXT, **options):
    """By default, a byte-level BPE behind the nanochat pattern."""
    tokenizer = Tokenizer(model or models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizer or then_bytes(split_by(PRESETS["nanochat"]))
    kind = type(tokenizer.model).__name__.replace("BPE", "Bpe")
    options = {"vocab_size": size, "initial_alphabet": steps.ByteLevel.alphabet(), "show_progress": False} | options
    tokenizer.train_from_iterator([text], getattr(trainers, f"{kind}Trainer")(**options))
    return tokenizer


def saved(tokenizer, folder):
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder / "tokenizer.json"


def with_characters(model=None, pre_tokenizer=None, normalizer=None, *, size=None, text=TRAINING_TEXT, **options):
    """A tokenizer whose alphabet is the text's characters."""
    tokenizer = Tokenizer(model or models.BPE(unk_token="<unk>"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, pre_tokenizer
    kind = type(tokenizer.model).__name__.replace("BPE", "Bpe")
    options = {"vocab_size": size or 2 * len(set(text)) + 20, "special_tokens": ["<unk>"]} | options
    options |= {"unk_token": "<unk>"} if kind == "Unigram" else {}
    tokenizer.train_from_iterator(text.split("\n"), getattr(trainers, f"{kind}Trainer")(show_progress=False, **options))
    return tokenizer


def sentencepiece_model(path, text, size, **options):
    """Train one and save it. By default it is set up as Llama's is."""
    llama = {"model_type": "bpe", "byte_fallback": True, "normalization_rule_name": "identity"}
    llama |= {"remove_extra_whitespaces": False, "allow_whitespace_only_pieces": True, "split_digits": True}
    quiet = {"num_threads": 1, "minloglevel": 2, "hard_vocab_limit": False}
    with open(path, "wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(text.split("\n")), model_writer=file, vocab_size=size, **llama | quiet | options
        )
    return sentencepiece.SentencePieceProcessor(model_file=str(path))


def save_ranks(path, learned, single_bytes=range(256)):
    ranks = {token: rank for rank, token in enumerate([*(bytes([byte]) for byte in single_bytes), *learned])}
    Path(path).write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(t) or b"=", rank) for t, rank in ranks.items()))
    return ranks
