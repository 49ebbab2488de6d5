"""Tokenizers that Hugging Face's library trains, for the tests that import them."""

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
