"""Small byte-level tokenizers with the habits of well-known ones, for the tests that extend and prune them."""

import functools
import json
from pathlib import Path

import tokenizers
from tokenizers import AddedToken, normalizers, processors
from tokenizers import pre_tokenizers as steps

from foreign import trained

OLD_TEXT = (
    "It is a truth universally acknowledged, that a single man in possession of a good fortune, must be in want of "
    "a wife. However little known the feelings or views of such a man may be on his first entering a neighbourhood, "
    "this truth is so well fixed in the minds of the surrounding families, that he is considered as their property."
)
NEW_TEXT = "the man said: мир, мир и миру  мир 2024\n the truth of the neighbour is the truth, the\x04 fortune 2024"


@functools.cache
def _gpt2_json():
    return trained(steps.ByteLevel(add_prefix_space=False), size=340, text=OLD_TEXT).to_str()


def like_gpt2(first=(), without="", last=()):
    """`first` are special tokens with the lowest ids, `without` entries that it lacks, and `last` further ones."""
    data = json.loads(_gpt2_json())
    entries = [*first, *(entry for entry in data["model"]["vocab"] if entry not in set(without)), *last]
    data["model"]["vocab"] = {entry: token_id for token_id, entry in enumerate(entries)}
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(data))
    tokenizer.add_special_tokens([*first, "<|end|>"])
    return tokenizer


def like_roberta():
    tokenizer = like_gpt2(["<s>", "<pad>", "</s>", "<unk>"])
    tokenizer.add_special_tokens([AddedToken("<mask>", lstrip=True)])
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return tokenizer


def like_smollm():
    tokenizer = like_gpt2(["<|im_start|>"], without="ĄÿÀ")
    tokenizer.pre_tokenizer = steps.Sequence([steps.Digits(individual_digits=True), tokenizer.pre_tokenizer])
    return tokenizer


def like_pythia():
    tokenizer = like_gpt2(["<|padding|>"], without="ÿÀ", last=["ĠĠ"])
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.add_tokens(["   ", "  "])
    return tokenizer


def save_base(tokenizer, folder, **files):
    """Each keyword is a JSON file to put beside tokenizer.json."""
    Path(folder).mkdir()
    tokenizer.save(f"{folder}/tokenizer.json")
    for name, content in files.items():
        Path(folder, f"{name}.json").write_text(json.dumps(content))
    return str(folder)
