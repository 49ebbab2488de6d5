"""What a training run needs besides the vocabulary: BOS, EOS and pad tokens, and a chat template."""

import bisect
import dataclasses
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from mintok.errors import InputError
from mintok.files import read_file
from mintok.options import Kind, option
from mintok.text.corpus import Corpus
from mintok.text.specials import checked_special_tokens

ROLES = ("bos", "eos", "pad")


@dataclass(frozen=True)
class Roles:
    """The fields are keyword arguments of `Tokenizer`."""

    bos: str | None = option(None, Kind.TEXT, "the special token that begins a document", "TOKEN")
    eos: str | None = option(None, Kind.TEXT, "the special token that ends a document", "TOKEN")
    pad: str | None = option(None, Kind.TEXT, "the special token that pads a batch", "TOKEN")
    chat_template: str | None = option(None, Kind.FILE, "a Jinja template to store with the tokenizer", "FILE")

    @classmethod
    def choose(
        cls,
        bos: str | None = None,
        eos: str | None = None,
        pad: str | None = None,
        chat_template: str | os.PathLike[str] | None = None,
    ) -> "Roles":
        """`chat_template` is a Jinja template, or else the path of one."""
        if isinstance(chat_template, os.PathLike) or (isinstance(chat_template, str) and not _is_jinja(chat_template)):
            path = Path(chat_template)
            chat_template = read_template(path)
            if not _is_jinja(chat_template):
                raise InputError(f"{path} is not a Jinja chat template: it has no {{{{ or {{%")
        return cls(bos, eos, pad, chat_template)

    def __post_init__(self) -> None:
        checked_special_tokens(token for token in (self.bos, self.eos, self.pad) if token is not None)
        if not isinstance(self.chat_template, str | None):
            raise InputError(f"`chat_template` must be a str, not {type(self.chat_template).__name__}")

    @property
    def tokens(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(token for token in (self.bos, self.eos, self.pad) if token is not None))

    def over(self, other: "Roles") -> "Roles":
        """These roles, and those of `other` where these have none."""
        return dataclasses.replace(other, **{name: value for name, value in vars(self).items() if value is not None})

    def add_to(self, corpus: Corpus) -> Corpus:
        return with_special_tokens(corpus, self.tokens)


def with_special_tokens(corpus: Corpus, tokens: Iterable[str]) -> Corpus:
    """The corpus as if it had been counted with these special tokens too, which holds if it spells none."""
    missing = tuple(token for token in tokens if token not in corpus.special_tokens)
    for token in missing:
        # Words that a base's steps gave need not join up to the text.
        if (corpus.is_rewritten and corpus.pretokenizer.pattern is None) or _may_spell(corpus, token.encode()):
            raise InputError(
                f"{corpus.name} was counted without the special token {token!r}, and may spell it. Count the "
                "text again with that token in `special_tokens`, or choose another spelling"
            )
    return _with_absent(corpus, missing)


def _with_absent(corpus: Corpus, missing: tuple[str, ...]) -> Corpus:
    return dataclasses.replace(
        corpus,
        sources=tuple(_with_absent(source, missing) for source in corpus.sources),
        special_tokens=corpus.special_tokens + missing,
        count_by_special=corpus.count_by_special + (0,) * len(missing),
    )


def read_template(path: Path) -> str:
    try:
        return read_file(path).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise InputError(f"the chat template {path} is not UTF-8: see byte {error.start}") from error


def _is_jinja(text: str) -> bool:
    return "{{" in text or "{%" in text


def _may_spell(corpus: Corpus, token: bytes) -> bool:
    """Whether `token` lies inside a word, or is the end of one, then whole words, and then the start of one."""
    specials = [special.encode() for special in corpus.special_tokens] if corpus.special_count else []
    words = sorted([*corpus.words, *specials])
    if any(token in word for word in words):
        return True
    cuts = list(range(1, len(token)))
    if corpus.pretokenizer.is_preset_pattern and not any(re.search(rb"\A[a-z]|[a-z]\Z", each) for each in specials):
        # No preset ends a word between two small letters, but after a contraction such as 's or 'll.
        is_inside = re.compile(rb"(?<=[^'][a-z])(?<!'[A-Za-z]{2})[a-z]").match
        cuts = [cut for cut in cuts if cut < 3 or not is_inside(token, cut)]

    def first_word_from(text: bytes) -> bytes:
        return words[min(bisect.bisect_left(words, text), len(words) - 1)]

    beginnings = tuple(token[:cut] for cut in cuts)
    last_words = [word for word in words if word.endswith(beginnings)]
    reached: list[int] = []
    for cut in cuts:
        after_whole_word = any(first_word_from(token[start:cut]) == token[start:cut] for start in reached)
        if after_whole_word or any(word.endswith(token[:cut]) for word in last_words):
            reached.append(cut)
    return any(first_word_from(token[cut:]).startswith(token[cut:]) for cut in reached)
