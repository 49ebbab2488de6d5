"""A text as the solver sees it: its distinct pretokens and their counts."""

import functools
import hashlib
import numbers
import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mintok.display import show_text
from mintok.errors import InputError
from mintok.parallel import thread_count
from mintok.progress import Progress
from mintok.text.builtin import BUILTIN_NAME
from mintok.text.decoding import Reading, bytes_text, decode_blocks, text_bytes
from mintok.text.documents import Document, given_documents
from mintok.text.inputs import add_files, empty_tally, reading_notes, require_alike
from mintok.text.listing import (
    PathName,
    list_files,
    name_of,
    path_names,
    require_one_standard_input,
    source_names,
    total_size,
)
from mintok.text.opening import STANDARD_INPUT, full_name
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, Pretokenizer, unicode_version
from mintok.text.steps import Stepped
from mintok.text.tally import Digest, Tally
from mintok_check.listing import RECORD_FORMATS

# Every token count then fits a float exactly, and a 64-bit integer with room for the bound's fixed point.
MAX_TOTAL_BYTES = 2**48


@dataclass(frozen=True)
class Corpus:
    """A text as its distinct pretokens and their counts.

    Build one with `from_files`, `from_iterator`, `from_text` or `from_counts`, or join some with `from_sources`.

    Attributes:
        words: The distinct pretokens, in ascending order.
        counts: How often each occurs.
        special_tokens: The strings that were cut out before splitting.
        special_count: How often they occur in all.
        pretokenizer: What split the text.
        name: A label for messages and reports.
        total_bytes: The bytes of all pretokens, without the special tokens.
        characters: Their characters.
        input_sha256: The hash of the text as read.
        notes: What the user should hear about how the input was understood.
        sources: The corpora that this one is the sum of, if they were counted apart.
    """

    words: tuple[bytes, ...] = field(repr=False)
    counts: tuple[int, ...] = field(repr=False)
    special_tokens: tuple[str, ...]
    special_count: int
    pretokenizer: Pretokenizer = field(repr=False)
    name: str
    longest_place: str = field(repr=False)
    total_bytes: int
    characters: int
    input_sha256: str = field(repr=False)
    reading: Reading = field(repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)
    count_by_special: tuple[int, ...] = field(default=(), repr=False)
    has_records: bool = field(default=False, repr=False)
    unicode: str = field(default_factory=unicode_version, repr=False)
    sources: tuple["Corpus", ...] = field(default=(), repr=False)
    is_rewritten: bool = field(default=False, repr=False)  # by a base's steps, so that no pattern gives these words
    _digest: Digest = field(default_factory=Digest, repr=False, compare=False)
    # Where several inputs were counted as one, this counts them apart.
    _again: Callable[[], "Corpus"] | None = field(default=None, repr=False, compare=False)

    @classmethod
    def from_files(
        cls,
        paths: PathName | Iterable[PathName],
        *,
        pretokenizer: str | Pretokenizer | None = None,
        pattern: str | None = None,
        special_tokens: Iterable[str] = (),
        encoding: str | None = None,
        raw: bool = False,
        counts: bool = False,
        field: str | None = None,
        format: str | None = None,
        by_source: bool = False,
        threads: int | str = "auto",
        progress: bool = False,
    ) -> "Corpus":
        """Read files of text, records or counts, folders, "-" or "pride-and-prejudice".

        Args:
            paths: One input or several. Each is one source.
            pretokenizer: A preset's name. By default nanochat, or that of a .counts file.
            pattern: A regular expression to split by instead.
            special_tokens: Strings that are cut out first, and count as one token each.
            encoding: The codec of files with no byte order mark. By default UTF-8.
            raw: Take the bytes as they are, with any byte order mark and CR.
            counts: The inputs are word<TAB>count tables.
            field: The field of a record that holds its text. By default "text", but a CSV or TSV file needs one named.
            format: "text", "jsonl", "json", "csv", "tsv", "parquet" or "arrow" for every input, whatever its extension.
            by_source: Count each source apart now. Otherwise a run that needs the sources reads the inputs again.
            threads: How many threads count. "auto" is one for each core that the process may use.
            progress: Show the progress on standard error.

        Raises:
            InputError: An input cannot be read, or holds no text.
        """
        require_one_standard_input(names := path_names(paths))
        threads = thread_count(threads)
        reading, notes = Reading.choose(encoding, raw, counts, field, format), list[str]()
        inputs = [list_files([name], notes, reading) for name in names]
        files = [file for listed in inputs for file in listed]
        tally = empty_tally(files, pretokenizer, pattern, special_tokens, reading)
        tally.notes += notes
        if by_source and len(names) > 1:
            return _count_apart(tally, names, inputs, threads, progress)
        with Progress(progress).phase("counting", total_size(files), "bytes") as advance:
            add_files(tally, files, threads, advance)
            corpus = cls.from_tally(tally, name_of(names))
        if len(names) == 1:
            return corpus
        names, inputs = _absolute(names), list(map(_absolute, inputs))
        return replace(corpus, _again=functools.partial(_read_again, replace(tally), names, inputs, threads, progress))

    @classmethod
    def from_sources(cls, sources: Mapping[str, "Corpus"] | Sequence["Corpus"]) -> "Corpus":
        """Join corpora, each as one source.

        Args:
            sources: A list of corpora, or a dict of them by name.

        Raises:
            InputError: They were not all read and split alike.
        """
        given = list(sources.values()) if isinstance(sources, Mapping) else sources
        if not isinstance(given, Sequence) or not given or not all(isinstance(source, Corpus) for source in given):
            raise InputError("`sources` must be a list of mintok.Corpus, or a dict of them by name, and not empty")
        if isinstance(sources, Mapping):
            given = [replace(source, name=show_text(str(name))) for name, source in sources.items()]
        model = next((source for source in given if source.has_records), given[0])
        total = Tally(model.pretokenizer, model.special_tokens, model.reading, model.unicode)
        for source in given:
            require_alike(total, source, source.name)
        given = [source.as_split_by(model.pretokenizer) for source in given]
        return _joined(total, given, name_of([source.name for source in given], str))

    def by_source(self) -> "Corpus":
        """The same corpus with its `sources`, of which there may be just one."""
        if self.sources:
            return self
        if self._again is None:
            return replace(self, sources=(self,))
        apart = self._again()
        if apart.input_sha256 != self.input_sha256:
            raise InputError(f"{self.name} changed after it was counted: count it again, with `by_source=True`")
        return replace(self, sources=apart.sources)

    @classmethod
    def from_iterator(
        cls,
        texts: Iterable[str | bytes | None],
        *,
        pretokenizer: str | Pretokenizer = DEFAULT_PRETOKENIZER,
        pattern: str | None = None,
        special_tokens: Iterable[str] = (),
        encoding: str | None = None,
        raw: bool = False,
        threads: int | str = "auto",
        progress: bool = False,
    ) -> "Corpus":
        """Stream documents, each read as a file with that content is. The other arguments are those of `from_files`.

        Args:
            texts: The documents. None is skipped, as a null text in JSONL is.
        """
        if isinstance(texts, str | bytes | Mapping) or not (isinstance(texts, Iterable) or hasattr(texts, "__len__")):
            raise InputError(f"texts must be an iterable of documents, not of type {type(texts).__name__}")
        threads = thread_count(threads)
        tally = empty_tally((), pretokenizer, pattern, special_tokens, Reading.choose(encoding, raw, counts=False))
        with Progress(progress).phase("counting", unit="documents") as advance:
            tally.add_documents(given_documents(texts, tally.reading, advance), threads)
            return cls.from_tally(tally, "the documents")

    @classmethod
    def from_text(
        cls,
        text: str | bytes,
        *,
        pretokenizer: str | Pretokenizer = DEFAULT_PRETOKENIZER,
        pattern: str | None = None,
        special_tokens: Iterable[str] = (),
        encoding: str | None = None,
        raw: bool = False,
    ) -> "Corpus":
        """Read a text exactly as a file with that content is read. The other arguments are those of `from_files`.

        Args:
            text: The content. A str stands for its UTF-8.
        """
        if not isinstance(text, str | bytes):
            raise InputError(f"the text must be str or bytes, not {type(text).__name__}")
        if isinstance(text, str) and encoding is not None:
            raise InputError("an encoding applies to bytes, and this text is a str already")
        tally = empty_tally((), pretokenizer, pattern, special_tokens, Reading.choose(encoding, raw, counts=False))
        data = text_bytes(text) if isinstance(text, str) else text
        tally.add_documents([Document("the text", decode_blocks([data], tally.reading, "the text"))])
        return cls.from_tally(tally, "the text")

    @classmethod
    def from_counts(
        cls,
        counts: Mapping[str, int] | Mapping[bytes, int] | Mapping[str | bytes, int],
        *,
        pretokenizer: str | Pretokenizer = DEFAULT_PRETOKENIZER,
        pattern: str | None = None,
        special_tokens: Iterable[str] = (),
    ) -> "Corpus":
        """Take each word as one pretoken.

        Args:
            counts: How often each word occurs.
            pretokenizer: The preset that the resulting tokenizer will split running text by.
            pattern: A regular expression for it to split by instead.
            special_tokens: Strings that are cut out of the words, and count as one token each.
        """
        tally = empty_tally((), pretokenizer, pattern, special_tokens, Reading(counts=True))
        for number, (word, count) in enumerate(counts.items(), 1):
            if not isinstance(word, str | bytes) or not word:
                raise InputError(f"a word must be a str or bytes that is not empty, not {word!r}")
            if isinstance(count, bool) or not isinstance(count, numbers.Integral) or count < 0:
                raise InputError(f"the count of {word!r} must be a whole number of at least 0, not {count!r}")
            data = text_bytes(word) if isinstance(word, str) else word
            tally.add_row(bytes_text(data), int(count), f"the counts, entry {number}")
        return cls.from_tally(tally, "the counts")

    @classmethod
    def from_tally(cls, tally: Tally, name: str) -> "Corpus":
        """For mintok's own readers."""
        (words, counts), special_count = tally.sorted_counts(), tally.special_counts.total()
        if not words:
            besides = " besides special tokens" if special_count else ""
            raise InputError(f"there is no text in {name}{besides}")
        total_bytes = sum(map(operator.mul, map(len, words), counts))
        if total_bytes + special_count > MAX_TOTAL_BYTES:
            raise InputError(
                f"the counts in {name} are too large: they stand for {total_bytes + special_count:,} bytes of "
                f"text, and the limit is 2^48 ({MAX_TOTAL_BYTES:,}). Divide them all by one factor"
            )
        is_table = tally.reading.counts
        return cls(
            words=words,
            counts=counts,
            special_tokens=tally.special_tokens,
            special_count=special_count,
            pretokenizer=tally.pretokenizer,
            name=name,
            longest_place=tally.longest_place,
            total_bytes=total_bytes,
            characters=tally.characters,
            input_sha256=_table_hash(words, counts, special_count) if is_table else tally.digest.hex(),
            reading=tally.reading,
            notes=(*reading_notes(tally), *(_split_words_note(words, tally.pretokenizer) if is_table else ())),
            count_by_special=tuple(tally.special_counts[token] for token in tally.special_tokens),
            has_records=tally.has_records,
            unicode=tally.unicode,
            is_rewritten=tally.is_rewritten,
            _digest=tally.digest,
        )

    def scope(self) -> dict[str, Any]:
        """What a claim about this corpus covers, as JSON data."""
        reading = {key: getattr(self.reading, key) for key in ("encoding", "raw", "counts")}
        if self.has_records:
            format = self.reading.format if self.reading.format in RECORD_FORMATS else "extension"
            reading |= {"format": format, "field": self.reading.text_field}
        split = self.pretokenizer
        splitting = {"pretokenizer": split.name, "pattern": split.pattern}
        if isinstance(split, Stepped) and (self.is_rewritten or split.pattern is None):
            splitting = split.scope()
        elif split.pattern is not None:
            splitting["unicode"] = self.unicode
        special_tokens = list(self.special_tokens)
        return {"input_sha256": self.input_sha256, **splitting, "reading": reading, "special_tokens": special_tokens}

    def as_split_by(self, split: Pretokenizer) -> "Corpus":
        """The same counts, under a pretokenizer with the same pattern. It is refused if that may give others."""
        if split == self.pretokenizer:
            return self
        if isinstance(self.pretokenizer, Stepped) and (self.is_rewritten or self.pretokenizer.pattern is None):
            raise InputError(
                f"{self.name} was counted with {self.pretokenizer.what}, and this run is without: count it with "
                "base.under(encoder).pretokenizer, or as the training text was counted"
            )
        if isinstance(split, Stepped) and not self.reading.counts:
            split.require_spared(self.words, zip(self.special_tokens, self.count_by_special, strict=True), self.name)
        return replace(self, pretokenizer=split, sources=tuple(source.as_split_by(split) for source in self.sources))


def _count_apart(total: Tally, names: list[str], inputs: list[list[str]], threads: int, progress: bool) -> Corpus:
    """Count the files of each input as one source. `total` is empty, and says how."""
    size = total_size(file for files in inputs for file in files)
    with Progress(progress).phase("counting", size, "bytes") as advance:

        def counted(name: str, files: list[str]) -> Corpus:
            add_files(tally := replace(total), files, threads, advance)
            total.notes += tally.notes
            return Corpus.from_tally(tally, name)

        return _joined(total, map(counted, source_names(names), inputs), name_of(names))


def _read_again(blank: Tally, names: list[str], inputs: list[list[str]], threads: int, progress: bool) -> Corpus:
    for file in (file for files in inputs for file in files):
        if file != BUILTIN_NAME and (file == STANDARD_INPUT or not os.path.isfile(file)):
            raise InputError(
                f"{full_name(file)} cannot be read again to count the sources apart: give `by_source=True`"
            )
    return _count_apart(replace(blank), names, inputs, threads, progress)


def _joined(total: Tally, sources: Iterable[Corpus], name: str) -> Corpus:
    kept = []
    spellings: dict[bytes, bytes] = {}  # so that a word of many sources is held once
    for source in sources:
        words = tuple(map(spellings.setdefault, source.words, source.words))
        kept.append(replace(source, words=words, sources=(), _again=None))
        total.add_words(words, source.counts, source.longest_place)
        special_counts = zip(source.special_tokens, source.count_by_special, strict=True)
        total.add_totals(special_counts, source.characters, source._digest)
        total.is_rewritten |= source.is_rewritten
    return replace(Corpus.from_tally(total, name), sources=tuple(kept))


def _absolute(paths: list[str]) -> list[str]:
    return [path if path in (STANDARD_INPUT, BUILTIN_NAME) else os.path.abspath(path) for path in paths]


def _table_hash(words: Iterable[bytes], counts: Iterable[int], special_count: int) -> str:
    """Of a summed and sorted count table, so that the order of rows and the way it was saved do not matter."""
    lines = [f"{word.hex()} {count}\n" for word, count in zip(words, counts, strict=True)]
    return hashlib.sha256(("".join(lines) + f"{special_count}\n").encode()).hexdigest()


def _split_words_note(words: Iterable[bytes], pretokenizer: Pretokenizer) -> list[str]:
    split = [word for word in map(bytes_text, words) if len(pretokenizer.split(word)) > 1]
    if not split:
        return []
    return [
        f"each word of the table counts as one pretoken, but in running text the {pretokenizer.name} "
        f"pretokenizer splits {len(split):,} of them, such as {split[0][:40]!r}; "
        "there the saved tokenizer may use more tokens"
    ]
