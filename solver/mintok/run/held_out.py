"""How a vocabulary fares on text that it was not found on."""

import dataclasses
import gzip
import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from mintok.errors import InputError
from mintok.formats.roles import with_special_tokens
from mintok.text.corpus import Corpus
from mintok.text.listing import PathName, path_names
from mintok.tokenizer.encoders import Encoder

HeldOut: TypeAlias = Corpus | PathName | Iterable[PathName]


class HeldOutWords(NamedTuple):
    """All that counting a held-out text takes. A checkpoint keeps it, so that a resumed run counts it again."""

    words: Sequence[bytes]
    counts: Sequence[int]
    measures: dict[str, Any]

    @classmethod
    def of(cls, corpus: Corpus) -> "HeldOutWords":
        return cls(corpus.words, corpus.counts, measures(corpus))

    @classmethod
    def unpacked(cls, content: bytes) -> "HeldOutWords":
        stored = json.loads(gzip.decompress(content))
        return cls(list(map(bytes.fromhex, stored["words_hex"])), stored["counts"], stored["measures"])

    def packed(self) -> bytes:
        stored = {"words_hex": [word.hex() for word in self.words], "counts": self.counts, "measures": self.measures}
        return gzip.compress(json.dumps(stored).encode(), 1, mtime=0)

    @property
    def special_count(self) -> int:
        return int(self.measures["special_count"])


def read_held_out(held_out: HeldOut, like: Corpus, progress: bool) -> Corpus:
    """Paths are read and split as the training text was."""
    if isinstance(held_out, Corpus):
        return held_out
    return Corpus.from_files(
        path_names(held_out, "held_out"),
        pretokenizer=like.pretokenizer,
        special_tokens=like.special_tokens,
        progress=progress,
        **dataclasses.asdict(like.reading),
    )


def as_trained(held_out: Corpus, training: Corpus) -> Corpus:
    """The held-out text with the training text's special tokens, if its counts are those that the tokenizer gives."""
    if held_out.pretokenizer.pattern != training.pretokenizer.pattern:
        raise InputError(
            f"`held_out` was split by another pattern ({held_out.pretokenizer.name}) than the training text "
            f"({training.pretokenizer.name}): count both alike"
        )
    for token, count in zip(held_out.special_tokens, held_out.count_by_special, strict=True):
        if count and token not in training.special_tokens:
            raise InputError(
                f"`held_out` has the special token {token!r}, which the vocabulary lacks: count both alike"
            )
    return with_special_tokens(held_out.as_split_by(training.pretokenizer), training.special_tokens)


def count_tokens(encoder: Encoder, corpus: Corpus | HeldOutWords) -> int:
    """With the special tokens."""
    return encoder.count(corpus.words, corpus.counts) + corpus.special_count


def measures(corpus: Corpus) -> dict[str, Any]:
    """What result.json says of any text. The special tokens are only in `special_count`."""
    return {
        "name": corpus.name,
        "bytes": corpus.total_bytes,
        "characters": corpus.characters,
        "pretokens": sum(corpus.counts),
        "special_count": corpus.special_count,
    }
