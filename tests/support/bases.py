"""Small byte-level tokenizers with the habits of well-known ones, for the tests that extend and prune them."""

import functools
import itertools
import json
from pathlib import Path

import tokenizers
from tokenizers import AddedToken, normalizers, processors
from tokenizers import pre_tokenizers as steps

from foreign import split_by, then_bytes, trained
from mintok import Corpus
from mintok.formats.roles import Roles
from mintok.text.pretokenizer import PRESETS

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


def like_llama3():
    """It looks a word up, lists every split of each token, has a token that no merge makes, and adds BOS."""
    data = json.loads(_gpt2_json())
    vocab = data["model"]["vocab"]
    vocab["Ġneighbour"] = len(vocab)
    splits = [[entry[:cut], entry[cut:]] for entry in vocab for cut in range(1, len(entry))]
    data["model"] |= {"ignore_merges": True, "merges": [pair for pair in splits if set(pair) <= vocab.keys()]}
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(data))
    tokenizer.pre_tokenizer = then_bytes(split_by(PRESETS["llama3"]))
    tokenizer.add_special_tokens(["<s>", "<|end|>"])
    adding = processors.TemplateProcessing(
        "<s> $A", "<s> $A <s>:1 $B:1", special_tokens=[("<s>", tokenizer.token_to_id("<s>"))]
    )
    tokenizer.post_processor = processors.Sequence([processors.ByteLevel(trim_offsets=False), adding])
    return tokenizer


def save_base(tokenizer, folder, templates=(), **files):
    """Each keyword is a JSON file to put beside tokenizer.json, but `templates` has texts by file name."""
    Path(folder).mkdir()
    tokenizer.save(f"{folder}/tokenizer.json")
    for name, content in files.items():
        Path(folder, f"{name}.json").write_text(json.dumps(content))
    for name in templates:
        Path(folder, name).parent.mkdir(exist_ok=True)
        Path(folder, name).write_text(templates[name])
    return str(folder)


def derived(base, text=NEW_TEXT, roles=None):
    """What a run under the base's own encoder might give, with no search: a dozen joins more, or fewer tokens."""
    roles = base.roles_under(roles or Roles())
    specials = (*base.special_tokens, *roles.tokens)
    corpus = base.adopt(Corpus.from_text(text, pretokenizer=base.pretokenizer, special_tokens=specials))
    encoder, kind = base.ranked, type(base.ranked)
    if base.mode == "extend":
        for _ in range(12):
            joins = [a + b for word in corpus.words for a, b in itertools.pairwise(encoder.segment(word))]
            new = [join for join in joins if join not in encoder.vocabulary][-1:]
            encoder = kind([*encoder.vocabulary, *new], encoder.unmerged)
    else:
        kept = {*encoder.vocabulary[::4], *base.template_tokens}
        parts = {left + right: {left, right} for left, right in encoder.merges}
        while lacking := set().union(*(parts.get(token, ()) for token in kept)) - kept:
            kept |= lacking
        encoder = kind([token for token in encoder.vocabulary if token in kept], encoder.unmerged & kept)
    return base.derive(encoder, corpus, roles)
