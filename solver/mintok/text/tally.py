"""Adding up the pretokens of documents, the rows of count tables, and counts made earlier."""

import hashlib
import itertools
import operator
import queue
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from mintok.errors import InputError
from mintok.text.batches import Batch, in_batches
from mintok.text.builtin import BUILTIN_NAME, load_builtin
from mintok.text.counting import Longest, count_by_pattern, count_by_scanner
from mintok.text.decoding import Reading, bytes_text, text_bytes
from mintok.text.digest import Digest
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


class Tally:
    """The running counts behind a Corpus."""

    def __init__(self, pretokenizer: Pretokenizer, special_tokens: tuple[str, ...], reading: Reading) -> None:
        self.pretokenizer = pretokenizer
        self.special_tokens = special_tokens
        self.reading = reading
        self.unicode = unicode_version()
        self.special_counts: Counter[str] = Counter()
        self.characters = 0
        self.longest = Longest()
        self.digest = Digest()
        self.notes: list[str] = []
        self._words: dict[bytes, int] = {}
        self._distinct_bytes = 0
        self._table: WordTable | None = None

    @property
    def special_count(self) -> int:
        return self.special_counts.total()

    def blank(self) -> "Tally":
        """A tally with no counts, that reads and splits as this one does."""
        blank = Tally(self.pretokenizer, self.special_tokens, self.reading)
        blank.unicode = self.unicode
        return blank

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
        batches = map(self._measured, in_batches(self.hashed(documents), self.pretokenizer, self.special_tokens))
        if not self.pretokenizer.is_preset_pattern:
            return self._add_by_pattern(batches)
        first, size = [], 0
        for batch in batches:
            first.append(batch)
            size += batch.size
            if size >= SCANNER_CHARACTERS:
                return self._add_by_scanner(itertools.chain(first, batches), threads)
        return self._add_by_pattern(first)

    def _measured(self, batch: Batch) -> Batch:
        self.characters += batch.characters
        if self.special_tokens:
            self.special_counts.update(self.special_tokens[closer] for closer in batch.closers if closer >= 0)
        return batch

    def _add_by_pattern(self, batches: Iterable[Batch]) -> None:
        words: Counter[str] = Counter()
        characters = 0
        for batch in batches:
            before = len(words)
            self.note_longest(count_by_pattern(batch, self.pretokenizer, words, self.longest.length))
            characters += sum(map(len, itertools.islice(reversed(words), len(words) - before)))
            _check_size(len(words), characters)
        self.add_words(list(map(text_bytes, words)), words.values())

    def _add_by_scanner(self, batches: Iterable[Batch], threads: int) -> None:
        from mintok.text.word_table import WordTable

        threads = min(threads, _MAX_THREADS)
        if self._table is None:
            self._table = WordTable()
        others = [WordTable() for _ in range(threads - 1)]
        # The table used last is used next, so no more of them fill up than the reading keeps busy.
        idle: queue.LifoQueue[WordTable] = queue.LifoQueue()
        for table in (*others, self._table):
            idle.put(table)

        def count(batch: Batch) -> Longest:
            table = idle.get()
            try:
                longest = count_by_scanner(batch, self.pretokenizer, table)
                _check_size(len(table), table.distinct_bytes)
                return longest
            finally:
                idle.put(table)

        if threads == 1:
            for batch in batches:
                self.note_longest(count(batch))
            return
        with ThreadPoolExecutor(threads) as pool:
            running: deque[Future[Longest]] = deque()
            for batch in batches:
                running.append(pool.submit(count, batch))
                if len(running) > 2 * threads:
                    self.note_longest(running.popleft().result())
            for future in running:
                self.note_longest(future.result())
        for table in others:
            self._table.add(*table.contents())
            _check_size(len(self._table), self._table.distinct_bytes)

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
        self.add_words(words, map(counts.__getitem__, words))
        self.characters += sum(len(bytes_text(word)) * counts[word] for word in words)
        self.note_longest(Longest(max(map(len, words), default=0), place))

    def add_words(self, words: Sequence[bytes], counts: Iterable[int]) -> None:
        """Add to the counts alone, and not to `characters` or `longest`."""
        known = self._words
        for word, count in zip(words, counts, strict=True):
            if word in known:
                known[word] += count
            else:
                known[word] = count
                self._distinct_bytes += len(word)
        _check_size(len(known), self._distinct_bytes)

    def add_builtin(self) -> None:
        book = load_builtin()
        advice = "the book's text is needed: give it as a file"
        if self.reading.counts:
            raise InputError(f"{BUILTIN_NAME} stands for a text: leave out `counts=True`")
        if self.pretokenizer.pattern != book.pattern:
            raise InputError(
                f"{BUILTIN_NAME} holds only the counts of the book's pretokens under the default pretokenizer. "
                f"For another pretokenizer, {advice}"
            )
        alphabet = set("".join(book.counts))
        for token in self.special_tokens:
            if alphabet.issuperset(token):
                raise InputError(f"{BUILTIN_NAME} holds only counts. To see whether {token!r} occurs in it, {advice}")
        self.add_counts({text_bytes(word): count for word, count in book.counts.items()}, BUILTIN_NAME)
        self.digest.files.append(book.sha256)

    def add_tally(self, other: "Tally") -> None:
        """Add what was counted elsewhere, in the same way."""
        self.add_words(*other.sorted_counts())
        self.special_counts.update(other.special_counts)
        self.characters += other.characters
        self.note_longest(other.longest)
        self.digest.update(other.digest)
        self.notes += other.notes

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

    def note_longest(self, longest: Longest) -> None:
        self.longest = max(self.longest, longest, key=operator.attrgetter("length"))


def _check_size(words: int, size: int) -> None:
    if words > MAX_DISTINCT_WORDS or size > MAX_DISTINCT_BYTES:
        raise InputError(
            f"the input is too large: the limit is {MAX_DISTINCT_WORDS:,} distinct pretokens, of "
            f"{MAX_DISTINCT_BYTES:,} bytes in all. Use a sample of it"
        )
