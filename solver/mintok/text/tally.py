"""Adding up the pretokens of texts and the rows of count tables."""

import hashlib
import itertools
import operator
from collections import Counter
from collections.abc import Iterable, Iterator

from mintok.errors import InputError
from mintok.text.builtin import BUILTIN_NAME, load_builtin
from mintok.text.decoding import text_bytes
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.specials import mark_specials, split_at_specials

MAX_DISTINCT_WORDS = 10_000_000
MAX_DISTINCT_CHARACTERS = 2**29


class Tally:
    """The running counts behind a Corpus."""

    def __init__(self, pretokenizer: Pretokenizer, special_tokens: tuple[str, ...]) -> None:
        self.pretokenizer = pretokenizer
        self.special_tokens = special_tokens
        self.words: Counter[str] = Counter()
        self.special_counts: Counter[str] = Counter()
        self.longest_place = ""
        self.notes: list[str] = []
        self._longest_bytes = 0
        self._distinct_characters = 0
        self._text_hashes: list[str] = []

    @property
    def special_count(self) -> int:
        return self.special_counts.total()

    def add_text(self, chunks: Iterable[str], name: str) -> None:
        """Count one text. No pretoken runs from one text into the next."""
        digest = hashlib.sha256()

        def hashed() -> Iterator[str]:
            for chunk in chunks:
                digest.update(text_bytes(chunk))
                yield chunk

        line = 1
        for is_special, group in itertools.groupby(mark_specials(hashed(), self.special_tokens), lambda pair: pair[0]):
            parts = (part for _, part in group)
            if is_special:
                for token in parts:
                    self.special_counts[token] += 1
                    line += token.count("\n")
                continue
            for pretokens in self.pretokenizer.split_stream(parts):
                self._add_pretokens(pretokens, name, line)
                line += "".join(pretokens).count("\n")
        self._text_hashes.append(digest.hexdigest())

    def _add_pretokens(self, pretokens: list[str], name: str, first_line: int) -> None:
        known = len(self.words)
        self.words.update(pretokens)
        # A dict keeps its order of insertion, so the new words are its last.
        new_words = list(itertools.islice(reversed(self.words), len(self.words) - known))
        if new_words:
            longest = max(reversed(new_words), key=lambda word: len(text_bytes(word)))
            if len(text_bytes(longest)) > self._longest_bytes:
                line = first_line + "".join(pretokens[: pretokens.index(longest)]).count("\n")
                self._note_length(longest, f"{name}, line {line}")
            self._check_size(sum(map(len, new_words)))

    def add_word(self, word: str, count: int, place: str) -> None:
        """Count one row of a table. It is a pretoken already, so only special tokens split it."""
        parts = split_at_specials(word, self.special_tokens)
        for token in parts[1::2]:
            self.special_counts[token] += count
        for part in parts[::2]:
            if part and count:
                if part not in self.words:
                    self._note_length(part, place)
                    self._check_size(len(part))
                self.words[part] += count

    def add_builtin(self) -> None:
        book = load_builtin()
        advice = "the book's text is needed: give it as a file"
        if self.pretokenizer.pattern != book.pattern:
            raise InputError(
                f"{BUILTIN_NAME} holds only the counts of the book's pretokens under the default pretokenizer. "
                f"For another pretokenizer, {advice}"
            )
        alphabet = set("".join(book.counts))
        for token in self.special_tokens:
            if alphabet.issuperset(token):
                raise InputError(f"{BUILTIN_NAME} holds only counts. To see whether {token!r} occurs in it, {advice}")
        self.words.update(book.counts)
        self._note_length(max(book.counts, key=len), BUILTIN_NAME)
        self._text_hashes.append(book.sha256)

    def text_hash(self) -> str:
        """One text has its own SHA-256. Several have that of their sorted hashes, since order changes no count."""
        if len(self._text_hashes) == 1:
            return self._text_hashes[0]
        return hashlib.sha256("".join(sorted(self._text_hashes)).encode()).hexdigest()

    def sorted_counts(self) -> list[tuple[bytes, int]]:
        return sorted(zip(map(text_bytes, self.words), self.words.values(), strict=True), key=operator.itemgetter(0))

    def _note_length(self, word: str, place: str) -> None:
        length = len(text_bytes(word))
        if length > self._longest_bytes:
            self._longest_bytes, self.longest_place = length, place

    def _check_size(self, new_characters: int) -> None:
        self._distinct_characters += new_characters
        if len(self.words) > MAX_DISTINCT_WORDS or self._distinct_characters > MAX_DISTINCT_CHARACTERS:
            raise InputError(
                f"the input is too large: the limit is {MAX_DISTINCT_WORDS:,} distinct pretokens, of "
                f"{MAX_DISTINCT_CHARACTERS:,} characters in all. Use a sample of it"
            )
