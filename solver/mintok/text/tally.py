"""Adding up the pretokens of documents, the rows of count tables, and counts made earlier."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mintok.errors import InputError
from mintok.text.batches import Batch, in_batches, map_ahead
from mintok.text.decoding import Reading, bytes_text, text_bytes
from mintok.text.documents import Document
from mintok.text.pretokenizer import Pretokenizer, unicode_version
from mintok.text.specials import split_at_specials

if TYPE_CHECKING:
    from mintok.text.word_table import WordTable

MAX_DISTINCT_WORDS = 20_000_000
MAX_DISTINCT_BYTES = 2**31
# A shorter text is counted by the pattern sooner than the scanner is loaded, let alone compiled.
SCANNER_CHARACTERS = 4_000_000
# One thread reads, and cannot feed more than these. Each has a table of its own.
_MAX_THREADS = 8
_EMPTY_SHA256 = hashlib.sha256().digest()


@dataclass
class Digest:
    """The hash that names a text, whatever the order of its documents and however they lie in files.

    It keeps the SHA-256 of each text file, and the sum of those of the records, which may be too many to keep.
    """

    files: list[str] = field(default_factory=list)
    records: int | None = None

    def add_record(self, sha256: bytes) -> None:
        """An empty document adds nothing, as a null one does."""
        self.records = ((self.records or 0) + (0 if sha256 == _EMPTY_SHA256 else int.from_bytes(sha256))) % 2**256

    def update(self, other: "Digest") -> None:
        self.files += other.files
        if other.records is not None:
            self.add_record(other.records.to_bytes(32))

    def hex(self) -> str:
        if self.records is not None:
            total = self.records + sum(int(file, 16) for file in self.files if file != _EMPTY_SHA256.hex())
            return f"{total % 2**256:064x}"
        if len(self.files) == 1:
            return self.files[0]
        return hashlib.sha256("".join(sorted(self.files)).encode()).hexdigest()


@dataclass(eq=False)
class Tally:
    """The running counts behind a Corpus.

    Its fields say how the text is read and split, so `dataclasses.replace` gives an empty tally that does the same.
    """

    pretokenizer: Pretokenizer
    special_tokens: tuple[str, ...]
    reading: Reading
    unicode: str = field(default_factory=unicode_version)

    def __post_init__(self) -> None:
        self.special_counts: Counter[str] = Counter()
        self.characters = 0
        self.longest_bytes, self.longest_place = 0, ""  # of the first of the longest pretokens
        self.digest = Digest()
        self.is_rewritten = False  # by a base's steps
        self.notes: list[str] = []
        self._words: dict[bytes, int] = {}
        self._distinct_bytes = 0
        self._table: WordTable | None = None  # has the words that the scanner found

    @property
    def has_records(self) -> bool:
        return self.digest.records is not None

    def hashed(self, documents: Iterable[Document]) -> Iterator[Document]:
        """The documents again. Each joins the digest once its chunks have been read."""
        for document in documents:
            if document.is_record:
                self.digest.add_record(hashlib.sha256(text_bytes("".join(document.chunks))).digest())
                yield document
            else:
                yield document._replace(chunks=self._hashed_chunks(document.chunks))

    def _hashed_chunks(self, chunks: Iterable[str]) -> Iterator[str]:
        sha256 = hashlib.sha256()
        for chunk in chunks:
            sha256.update(text_bytes(chunk))
            yield chunk
        self.digest.files.append(sha256.hexdigest())

    def add_documents(self, documents: Iterable[Document], threads: int = 1) -> None:
        """Count them. No pretoken runs from one into the next."""
        batches = in_batches(self.hashed(documents), self.pretokenizer, self.special_tokens)
        if not self.pretokenizer.is_preset_pattern:
            return self._add_by_pattern(batches)
        first, size = [], 0
        for batch in batches:
            first.append(batch)
            size += batch.size
            if size >= SCANNER_CHARACTERS:
                return self._add_by_scanner(itertools.chain(first, batches), min(threads, _MAX_THREADS))
        return self._add_by_pattern(first)

    def _add_by_pattern(self, batches: Iterable[Batch]) -> None:
        words: Counter[str] = Counter()
        size = 0
        for batch in batches:
            known = len(words)
            for pretokens in self.pretokenizer.split_each(batch.stretches):
                words.update(pretokens)
            # A dict keeps its order of insertion, so the new words are its last.
            new_words = list(map(text_bytes, itertools.islice(reversed(words), len(words) - known)))
            self._measure(batch, max(reversed(new_words), key=len, default=b""))
            size += sum(map(len, new_words))
            _check_size(len(words), size)
        self.add_words(list(map(text_bytes, words)), words.values())

    def _add_by_scanner(self, batches: Iterable[Batch], threads: int) -> None:
        from mintok.text.scanner import longest_word, word_ends
        from mintok.text.word_table import WordTable

        own = self._table = self._table or WordTable()
        others = [WordTable() for _ in range(threads - 1)]
        # The table used last is used next, so no more of them fill up than the reading keeps busy.
        idle = [*others, own]

        def count(batch: Batch) -> tuple[Batch, bytes]:
            """Nearly all of this runs without the interpreter's lock."""
            data, stretch_ends = batch.packed()
            ends, table = word_ends(data, stretch_ends, self.pretokenizer), idle.pop()
            try:
                table.add(data, ends)
                _check_size(len(table), table.distinct_bytes)
            finally:
                idle.append(table)
            return batch, longest_word(data, ends)

        for batch, longest in map_ahead(count, batches, threads):
            self._measure(batch, longest)
        for table in others:
            own.add(*table.contents())
            _check_size(len(own), own.distinct_bytes)

    def _measure(self, batch: Batch, longest: bytes) -> None:
        """Add all of a batch but its words."""
        self.characters += batch.characters
        self.is_rewritten |= batch.is_rewritten
        if self.special_tokens:
            self.special_counts.update(self.special_tokens[closer] for closer in batch.closers if closer >= 0)
        if len(longest) > self.longest_bytes:
            self.longest_bytes, self.longest_place = len(longest), batch.place_of(bytes_text(longest))

    def add_row(self, word: str, count: int, place: str) -> None:
        """Count one row of a table. It is a pretoken already, so only special tokens split it."""
        parts = split_at_specials(word, self.special_tokens)
        for token in parts[1::2]:
            self.special_counts[token] += count
        for part in parts[::2]:
            self.add_counts({text_bytes(part): count}, place)

    def add_counts(self, counts: Mapping[bytes, int], place: str) -> None:
        """Count pretokens that were found at `place` by other means."""
        words = [word for word, count in counts.items() if word and count]
        self.add_words(words, map(counts.__getitem__, words), place)
        self.characters += sum(len(bytes_text(word)) * counts[word] for word in words)

    def add_words(self, words: Sequence[bytes], counts: Iterable[int], longest_place: str = "") -> None:
        """Add to the counts, and not to `characters`."""
        known = self._words
        for word, count in zip(words, counts, strict=True):
            if word in known:
                known[word] += count
            else:
                known[word] = count
                self._distinct_bytes += len(word)
                if len(word) > self.longest_bytes:
                    self.longest_bytes, self.longest_place = len(word), longest_place
        _check_size(len(known), self._distinct_bytes)

    def add_totals(self, special_counts: Iterable[tuple[str, int]], characters: int, digest: Digest) -> None:
        """With `add_words`, this adds a text that was counted elsewhere in the same way."""
        self.special_counts.update(dict(special_counts))
        self.characters += characters
        self.digest.update(digest)

    def add_tally(self, other: "Tally") -> None:
        self.add_words(*other.sorted_counts(), other.longest_place)
        self.add_totals(other.special_counts.items(), other.characters, other.digest)
        self.notes += other.notes
        self.is_rewritten |= other.is_rewritten

    def sorted_counts(self) -> tuple[tuple[bytes, ...], tuple[int, ...]]:
        """The words in ascending order, and their counts."""
        words, counts = list[bytes](), list[int]()
        for some_words, their_counts in self.sorted_parts()[1]:
            words += some_words
            counts += their_counts
        return tuple(words), tuple(counts)

    def sorted_parts(self) -> tuple[int, Iterable[tuple[list[bytes], list[int]]]]:
        """The number of words, and the same in parts."""
        if self._table is not None:
            if not self._words:
                return len(self._table), self._table.sorted_parts()
            for part in self._table.sorted_parts():
                self.add_words(*part)
            self._table = None
        words = sorted(self._words)
        return len(words), [(words, list(map(self._words.__getitem__, words)))]


def _check_size(words: int, size: int) -> None:
    if words > MAX_DISTINCT_WORDS or size > MAX_DISTINCT_BYTES:
        raise InputError(
            f"the input is too large: the limit is {MAX_DISTINCT_WORDS:,} distinct pretokens, of "
            f"{MAX_DISTINCT_BYTES:,} bytes in all. Use a sample of it"
        )
