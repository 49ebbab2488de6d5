"""Reading a text as a given tokenizer's library does: its words, and the tokens that it writes for each."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from mintok.errors import InputError
from mintok.formats.imported import Imported, NoClaim, Span, Written, spans_between
from mintok.progress import Advance, Progress
from mintok.text.builtin import BUILTIN_NAME
from mintok.text.corpus import Corpus
from mintok.text.decoding import Reading, text_bytes
from mintok.text.documents import read_documents
from mintok.text.foreign import FOREIGN
from mintok.text.listing import STANDARD_INPUT, list_files, name_of, short_name, total_size
from mintok.text.long_texts import in_windows
from mintok.text.opening import is_counts_file
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.tally import Tally

MAX_DISTINCT_WORDS = 10_000_000


@dataclass(frozen=True)
class ForeignCorpus(Corpus):
    """Words that no pattern of ours gives. `split_by` names the tokenizer and the library that gave them."""

    split_by: dict[str, str] = field(default_factory=dict, repr=False)

    def scope(self) -> dict[str, Any]:
        return super().scope() | {"split_by": self.split_by}


@dataclass
class Source:
    """One INPUT: how often it holds each word, as the tokenizer writes it, and each special token."""

    name: str
    words: Counter[Written] = field(default_factory=Counter)
    specials: Counter[str] = field(default_factory=Counter)

    @property
    def unknown_tokens(self) -> int:
        return sum(written.unknown * count for written, count in self.words.items())

    @property
    def tokens(self) -> int:
        return sum(len(written.tokens) * count for written, count in self.words.items()) + self.specials.total()

    def word_counts(self) -> Counter[bytes]:
        """One word may be written in several ways, as with and without a mark."""
        counts: Counter[bytes] = Counter()
        for written, count in self.words.items():
            counts[written.word] += count
        return counts


def count_text(
    imported: Imported, inputs: Sequence[str], reading: Reading, progress: Progress, by_source: bool = False
) -> tuple[Corpus, list[Source]]:
    """The tokenizer's words as a corpus, and its counts: for each input, or for all in one. Raises NoClaim."""
    notes: list[str] = []
    files = list_files(inputs, notes, reading)
    groups = [[name] for name in inputs] if by_source and len(inputs) > 1 else [list(inputs)]
    if reading.counts or any(file == BUILTIN_NAME or is_counts_file(file) for file in files):
        return _from_counts(imported, groups, reading, progress)
    reader = Reader(imported, reading)
    with progress.phase(f"counting with {imported.library.split()[0]}", total_size(files), "bytes") as advance:
        sources = [reader.read(group, advance) for group in groups]
        return reader.corpus(sources, name_of(inputs)), sources


class Reader:
    """Running text, through the library. On the way it sees whether a pattern of ours gives the same words."""

    def __init__(self, imported: Imported, reading: Reading) -> None:
        self._imported = imported
        self._tally = Tally(FOREIGN, imported.special_tokens, reading)
        self._write = functools.cache(imported.write)
        self._pattern = imported.pretokenizer

    def read(self, inputs: Sequence[str], advance: Advance = lambda _: None) -> Source:
        """A source that has unknown tokens leaves no mark on the corpus."""
        tally = Tally(FOREIGN, (), self._tally.reading)
        spans: Counter[Span] = Counter()
        files = list_files(inputs, tally.notes, tally.reading)
        for document in tally.hashed(read_documents(files, tally.reading, tally.notes, advance)):
            for batch in in_windows(document.chunks, self._split, self._word, self._imported.window):
                spans.update(batch)
                if len(spans) > MAX_DISTINCT_WORDS:
                    raise InputError(
                        f"the input has more than {MAX_DISTINCT_WORDS:,} distinct words. Use a sample of it"
                    )
        source = Source(name_of(inputs))
        for span, count in spans.items():
            if isinstance(span, int):
                source.specials[self._imported.special_tokens[span]] += count
            else:
                source.words[self._write(span)] += count
        if not source.unknown_tokens:
            self._tally.add_tally(tally)
        return source

    def corpus(self, sources: Sequence[Source], name: str) -> Corpus:
        """Of all the sources read, less any that have unknown tokens."""
        _refuse_unknown_tokens(self._imported, sources)
        tally, pattern = self._tally, self._pattern
        if not any(source.words for source in sources):
            # A search needs words. Added tokens are words too, each of which takes a slot.
            for source in sources:
                source.words.update({Written((token.encode(),)): count for token, count in source.specials.items()})
                tally.special_tokens = tuple(token for token in tally.special_tokens if token not in source.specials)
                source.specials.clear()
            pattern = None
        for source in sources:
            tally.add_counts(source.word_counts(), source.name)
            tally.special_counts.update(source.specials)
        return _split_by(self._imported, Corpus.from_tally(tally, name), pattern)

    def _split(self, text: str) -> list[Span]:
        imported = self._imported
        spans = imported.split(text)
        if self._pattern is not None and not imported.splits_by_pretokenizer:
            ours = Counter(spans_between(text, imported.special_tokens, self._pattern.split))
            theirs = {self._word(span): count for span, count in Counter(spans).items()}
            if theirs != {text_bytes(span) if isinstance(span, str) else span: count for span, count in ours.items()}:
                self._pattern = None
        return spans

    def _word(self, span: Span) -> bytes | int:
        return span if isinstance(span, int) else self._write(span).word


def count_corpus(imported: Imported, corpus: Corpus) -> Source:
    """Words that were split off earlier. The library only writes them."""
    source = Source(
        corpus.name, specials=+Counter(dict(zip(corpus.special_tokens, corpus.count_by_special, strict=True)))
    )
    for word, count in zip(corpus.words, corpus.counts, strict=True):
        source.words[imported.write(imported.span_of(word))] += count
    return source


def _from_counts(
    imported: Imported, groups: list[list[str]], reading: Reading, progress: Progress
) -> tuple[Corpus, list[Source]]:
    inputs = [name for group in groups for name in group]
    if imported.pretokenizer is None and not reading.counts:
        raise NoClaim(f"{imported.name} splits text in its own way, so it needs running text, and these are counts")
    if len(groups) > 1 and STANDARD_INPUT in inputs:
        raise InputError(f"`by_source` reads counts twice, so they cannot come from {short_name(STANDARD_INPUT)}")

    def read(names: list[str]) -> Corpus:
        pattern, specials = imported.pretokenizer or "none", imported.special_tokens
        return Corpus.from_files(names, pretokenizer=pattern, special_tokens=specials, **dataclasses.asdict(reading))

    with progress.phase(f"counting with {imported.library.split()[0]}"):
        corpus = read(inputs)
        parts: Iterable[Corpus] = map(read, groups) if len(groups) > 1 else [corpus]
        sources = [count_corpus(imported, part) for part in parts]
    _refuse_unknown_tokens(imported, sources)
    if not (reading.counts or imported.splits_by_pretokenizer):
        note = f"these inputs were split by mintok's {corpus.pretokenizer.name} pattern, and not by {imported.library}"
        corpus = dataclasses.replace(corpus, notes=(*corpus.notes, note))
    return _split_by(imported, corpus, imported.pretokenizer), sources


def _split_by(imported: Imported, corpus: Corpus, pattern: Pretokenizer | None) -> Corpus:
    if pattern is not None:
        return dataclasses.replace(corpus, pretokenizer=pattern)
    split_by = {"tokenizer": imported.name, "sha256": imported.sha256, "library": imported.library}
    fields: dict[str, Any] = {entry.name: getattr(corpus, entry.name) for entry in dataclasses.fields(corpus)}
    fields.update(pretokenizer=FOREIGN, split_by=split_by)
    return ForeignCorpus(**fields)


def _refuse_unknown_tokens(imported: Imported, sources: Sequence[Source]) -> None:
    faulty = {source.name: unknown for source in sources if (unknown := source.unknown_tokens)}
    if faulty:
        shown = ", ".join(f"{count:,} in {name}" for name, count in list(faulty.items())[:5])
        where = f" ({shown}{', ...' if len(faulty) > 5 else ''})" if len(sources) > 1 else ""
        raise NoClaim(
            f"no gap can be claimed for {imported.name}: on this text it has "
            f"{sum(source.unknown_tokens for source in sources):,} {imported.unknown_means}{where}. "
            "It loses that text, and the bound covers only tokenizers that write all of it"
        )
