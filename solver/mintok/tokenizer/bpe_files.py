"""Saving the BPE baseline in GPT-2's two files."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from mintok.errors import InputError
from mintok.ownership import replace_files
from mintok.tokenizer.alphabet import BYTE_ALPHABET, spell
from mintok.tokenizer.bpe import Bpe

BPE_FILES = ("vocab.json", "merges.txt")


def save_bpe(
    bpe: Bpe, directory: str | os.PathLike[str], special_tokens: Iterable[str] = (), force: bool = False
) -> None:
    """Write vocab.json and merges.txt. Ids run through the bytes, the learned tokens and the special tokens."""
    ids = {spelling: token for token, spelling in enumerate([*BYTE_ALPHABET, *map(spell, bpe.vocabulary)])}
    for token in special_tokens:
        if token in ids:
            raise InputError(f"vocab.json cannot hold the special token {token!r}: an ordinary token is spelt the same")
        ids[token] = len(ids)
    merges = "".join(f"{spell(left)} {spell(right)}\n" for left, right in bpe.merges)
    texts = json.dumps(ids, ensure_ascii=False) + "\n", "#version: 0.2\n" + merges
    replace_files(Path(directory), dict(zip(BPE_FILES, map(str.encode, texts), strict=True)), force=force)
