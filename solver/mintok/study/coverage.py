"""Reading a text as a given tokenizer sees it, and refusing where a bound on that text would not cover it."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from mintok.display import show_text
from mintok.errors import InputError
from mintok.text.builtin import BUILTIN_NAME, load_builtin
from mintok.text.corpus import Corpus
from mintok.text.decoding import Reading, bytes_text
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from mintok.text.specials import checked_special_tokens
from mintok.tokenizer.imported import Imported
from mintok.tokenizer.importing import load_tokenizer


def open_covered(
    path: str | os.PathLike[str], pretokenizer: Pretokenizer | None = None, special_tokens: Iterable[str] = ()
) -> Imported:
    """The tokenizer at `path`, with the pretokenizer and special tokens that its format leaves out filled in."""
    imported, name = load_tokenizer(path), show_text(os.fspath(path))
    obstacles = list(imported.obstacles)
    if (missing := imported.missing_bytes) and (imported.tokens or not obstacles):
        obstacles.append(
            f"its vocabulary lacks {len(missing)} of the 256 bytes, such as 0x{missing[0]:02x}, so it cannot write "
            "every text and has slots free that the bound does not allow for"
        )
    _refuse(obstacles, name)
    if imported.pretokenizer is None and pretokenizer is None:
        raise InputError(
            f"{name} carries no pattern: say how its text is split with --pretokenizer ({', '.join(PRESETS)}) "
            "or --pattern"
        )
    if imported.pretokenizer and pretokenizer and imported.pretokenizer != pretokenizer:
        raise InputError(
            f"{name} has its own pretokenizer ({imported.pretokenizer.name}), and the gap is measured with that one: "
            "leave out --pretokenizer and --pattern"
        )
    added = tuple(token for token in checked_special_tokens(special_tokens) if token not in imported.special_tokens)
    if added and imported.lists_special_tokens:
        raise InputError(f"{name} lists its own special tokens, and {added[0]!r} is not one: leave out --special")
    return dataclasses.replace(
        imported,
        pretokenizer=imported.pretokenizer or pretokenizer,
        special_tokens=imported.special_tokens + added,
    )


def read_covered(imported: Imported, inputs: Sequence[str], reading: Reading) -> Corpus:
    """The inputs, split as the tokenizer from `open_covered` splits them."""
    assert imported.pretokenizer is not None

    def check(text: str) -> None:
        _refuse([obstacle for obstacle, avoids in imported.text_checks.items() if not avoids(text)], "the tokenizer")

    own = imported.pretokenizer
    corpus = Corpus.from_files(
        inputs,
        pretokenizer=_Watched(own.name, own.pattern, own, check) if imported.text_checks else own,
        special_tokens=imported.special_tokens,
        encoding=reading.encoding,
        raw=reading.raw,
        counts=reading.counts,
    )
    # Counts have no running text, so their words are all that there is to check.
    if imported.text_checks and reading.counts:
        for word in corpus.words:
            check(bytes_text(word))
    if imported.text_checks and BUILTIN_NAME in inputs:
        for spelling in load_builtin().counts:
            check(spelling)
    for token, count in zip(corpus.special_tokens, corpus.count_by_special, strict=True):
        if count and token in imported.loose_special_tokens:
            _refuse([f"the text holds its token {token!r}, which depends on the characters around it"], "the tokenizer")
    return dataclasses.replace(corpus, pretokenizer=own)


def _refuse(obstacles: list[str], name: str) -> None:
    if obstacles:
        raise InputError(f"no gap can be claimed for {name}: {show_text('; '.join(obstacles))}")


@dataclass(frozen=True)
class _Watched(Pretokenizer):
    """Shows `check` the running text as it streams past. A normaliser can act across the end of a pretoken."""

    inner: Pretokenizer
    check: Callable[[str], None] = field(compare=False)

    def split(self, text: str) -> list[str]:
        return self.inner.split(text)

    def split_stream(self, chunks: Iterable[str]) -> Iterator[list[str]]:
        last: list[str] = []
        for pretokens in self.inner.split_stream(chunks):
            self.check("".join(last + pretokens))
            last = pretokens[-1:]
            yield pretokens
