"""The hash that names a text, whatever the order of its documents and however they lie in files."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

_EMPTY = hashlib.sha256().digest()


@dataclass
class Digest:
    """The SHA-256 of each text file, and the sum of those of the records, which may be too many to keep."""

    files: list[str] = field(default_factory=list)
    records: int | None = None

    def add_record(self, sha256: bytes) -> None:
        self.records = ((self.records or 0) + _as_number(sha256)) % 2**256

    def update(self, other: "Digest") -> None:
        self.files += other.files
        if other.records is not None:
            self.add_record(other.records.to_bytes(32))

    def hex(self) -> str:
        if self.records is not None:
            total = self.records + sum(_as_number(bytes.fromhex(file)) for file in self.files)
            return f"{total % 2**256:064x}"
        if len(self.files) == 1:
            return self.files[0]
        return hashlib.sha256("".join(sorted(self.files)).encode()).hexdigest()


def _as_number(sha256: bytes) -> int:
    """An empty document adds nothing, as a null one does."""
    return 0 if sha256 == _EMPTY else int.from_bytes(sha256)


def table_hash(words: Iterable[bytes], counts: Iterable[int], special_count: int) -> str:
    """Of a summed and sorted count table, so that the order of rows and the way it was saved do not matter."""
    lines = [f"{word.hex()} {count}\n" for word, count in zip(words, counts, strict=True)]
    return hashlib.sha256(("".join(lines) + f"{special_count}\n").encode()).hexdigest()
