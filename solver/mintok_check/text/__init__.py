"""Rebuilding a certificate's word counts from the text, with none of the solver's code."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import regex

from mintok_check.errors import Rejected, require
from mintok_check.listing import FIRST_RULES, RECORD_FORMATS, format_of
from mintok_check.text.documents import (
    BUILTIN_NAME,
    is_counts_file,
    lines_of,
    list_files,
    read_blocks,
    read_chunks,
    read_records,
)
from mintok_check.text.splitting import WordCounter

EMPTY_HASH = hashlib.sha256().hexdigest()


Counted = tuple[dict[bytes, int], int]  # word counts, and the number of special tokens


def check_text(
    inputs: Sequence[str],
    scope: dict[str, Any],
    counts: dict[bytes, int],
    special_count: int,
    version: int = 2,
    sources: Sequence[Counted] = (),
) -> list[str]:
    """Require that `inputs` have this hash and these counts. Returns those of them that hold counts and no text.

    With several `sources`, each input must have the counts of the source in its place.
    """
    is_apart = len(sources) > 1
    require(
        not is_apart or len(inputs) == len(sources),
        f"the certificate has {len(sources)} sources, each of them one input, and there are {len(inputs)} here",
    )
    parts = sources if is_apart else [(counts, special_count)]
    try:
        return _compare(Recount(scope, version), inputs, parts)
    except (Rejected, ValueError) as reason:
        # A scope does not say which release read its text. The hash does.
        today, first = Recount(scope, version), Recount(scope, version, by_first_rules=True)
        if "-" in inputs or today.files(inputs) == first.files(inputs):
            raise
        try:
            return _compare(first, inputs, parts)
        except (Rejected, ValueError):
            raise reason from None


def _compare(reader: "Recount", inputs: Sequence[str], parts: Sequence[Counted]) -> list[str]:
    scope, is_apart = reader.scope, len(parts) > 1
    groups = [[name] for name in inputs] if is_apart else [inputs]
    matches = [reader.add(group) == expected for group, expected in zip(groups, parts, strict=True)]
    files = [name for name, _ in reader.files(inputs)]
    is_plain = "format" not in scope["reading"] and not scope["reading"]["counts"]
    has_records = any(format_of(name) != "text" for name in files)
    hint = " (its run read every file as plain text, and so did this check)" * (is_plain and has_records)
    require(
        reader.hash() == scope.get("input_sha256"), f"this is another text: its hash is not the certificate's{hint}"
    )
    if scope.get("pretokenizer") != "foreign":
        if is_apart and not all(matches):
            number = matches.index(False)
            raise Rejected(
                f"{inputs[number]!r} does not have the word counts of the certificate's source {number + 1}: give the "
                f"inputs in the order of the run{unicode_remark(scope)}"
            )
        require(all(matches), f"the text's word counts are not the certificate's{unicode_remark(scope)}")
    return [name for name in files if name == BUILTIN_NAME or is_counts_file(name)]


def unicode_version() -> str:
    """The version from which the installed `regex` knows its letters. It is stated in its description alone."""
    try:
        description = metadata.distribution("regex").read_text("METADATA") or ""
    except metadata.PackageNotFoundError:
        description = ""
    stated = regex.search(r"supports Unicode (\d+(?:\.\d+)+)", description)
    return stated[1] if stated else f"of regex {regex.__version__}"


def unicode_remark(scope: dict[str, Any]) -> str:
    theirs, ours = scope.get("unicode"), unicode_version()
    if scope["pattern"] is None or scope["reading"]["counts"] or theirs == ours:
        return ""
    made = "a Unicode version that it does not record" if theirs is None else f"Unicode {json.dumps(theirs)[1:-1]}"
    return (
        f". Its words were split under {made}, and the `regex` release here has Unicode {ours}: "
        "if the text has letters that only one of them knows, check it with the release that made it"
    )


def recount(inputs: Sequence[str], scope: dict[str, Any], version: int = 2) -> tuple[dict[bytes, int], int, str]:
    """The word counts, the number of special tokens and the hash of `inputs`, read as `scope` says."""
    reader = Recount(scope, version)
    return *reader.add(inputs), reader.hash()


class Recount:
    """Counts a text part by part, and hashes the whole. Of words that another library split there is only the hash."""

    def __init__(self, scope: dict[str, Any], version: int, by_first_rules: bool = False) -> None:
        self.scope, self.by_first_rules = scope, by_first_rules
        self.counter, self.reading = read_scope(scope)
        self.reading["gzip_only"] = version == 1  # which matters where --raw took the bytes of, say, an xz file
        self.file_hashes: list[str] = []
        self.record_sum = 0
        self.table: Counter[bytes] = Counter()  # of all parts, if they are count tables
        self.special_count = 0

    def files(self, inputs: Sequence[str]) -> list[tuple[str, str]]:
        """Each with its format."""
        given = None if self.reading["format"] == "extension" else self.reading["format"]
        rules = FIRST_RULES if self.by_first_rules else None
        return [(name, format_of(name, given or rules)) for name in list_files(inputs, rules or given)]

    def add(self, inputs: Sequence[str]) -> Counted:
        counter = self.counter
        given: Counter[bytes] = Counter()
        for name, format in self.files(inputs):
            self._add_file(name, format, given)
        counts, special_count = counter.counts(), counter.special_count
        counts.update(given)
        counter.words.clear()
        counter.special_count = 0
        self.special_count += special_count
        if self.reading["counts"]:
            self.table.update(counts)
        return dict(counts), special_count

    def hash(self) -> str:
        if self.reading["counts"]:
            table = "".join(f"{word.hex()} {count}\n" for word, count in sorted(self.table.items()))
            return sha256(f"{table}{self.special_count}\n")
        if self.reading["format"] != "text":
            return f"{(self.record_sum + sum(map(summand, self.file_hashes))) % 2**256:064x}"
        return self.file_hashes[0] if len(self.file_hashes) == 1 else sha256("".join(sorted(self.file_hashes)))

    def _add_file(self, name: str, format: str, given: Counter[bytes]) -> None:
        scope, counter, reading = self.scope, self.counter, self.reading
        is_foreign = scope.get("pretokenizer") == "foreign"
        if name == BUILTIN_NAME:
            book = load_builtin(scope)
            counter.words.update(book["counts"])
            self.file_hashes.append(book["sha256"])
        elif is_counts_file(name):
            hashes, records, specials = add_counts_file(name, scope, given)
            self.file_hashes += hashes
            self.record_sum += records
            counter.special_count += specials
        elif reading["counts"]:
            for word, count in table_rows(lines_of(read_chunks(name, reading)), name):
                counter.add_row(word, count)
        elif format == "text":
            chunks = hashed(read_chunks(name, reading), digest := hashlib.sha256())
            counter.add_document(("" for _ in chunks) if is_foreign else chunks)
            self.file_hashes.append(digest.hexdigest())
        else:
            for text in read_records(name, format, reading):
                counter.add_document(() if is_foreign else (text,))
                self.record_sum += summand(sha256(text))


def read_scope(scope: dict[str, Any]) -> tuple[WordCounter, dict[str, Any]]:
    """How to split a text, and how to read a file."""
    try:
        reading = {key: scope["reading"][key] for key in ("encoding", "raw", "counts")}
        reading |= {key: scope["reading"].get(key, "text") for key in ("format", "field")}
        "a".encode(reading["encoding"] or "utf-8")  # Fails unless this names an encoding of text.
        if reading["format"] not in ("text", "extension", *RECORD_FORMATS) or not all(scope["special_tokens"]):
            raise ValueError("an unknown format, or an empty special token")
        return WordCounter(scope["pattern"], scope["special_tokens"]), reading
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError, regex.error) as error:
        raise ValueError(f"the scope does not say how to read and split a text: {error!r}") from error


def add_counts_file(name: str, scope: dict[str, Any], counts: Counter[bytes]) -> tuple[list[str], int, int]:
    """Add its words to `counts`. Returns its files' hashes, the sum of its records', and its special tokens' number."""
    lines = filter(None, lines_of(block.decode("latin-1") for block in read_blocks(name)))
    try:
        header = json.loads(next(lines))
        if header["format_version"] != 1:
            raise ValueError("its format version is unknown")
        records, reading = header["record_sha256_sum"], dict(header["reading"])
        reading["format"] = reading["format"] or "extension"
        keys = ("encoding", "raw", "counts") + (() if records is None else ("format", "field"))
        require(
            all(reading[key] == scope["reading"].get(key) for key in keys)
            and header["pattern"] == scope["pattern"]
            # A run may add a token, such as its EOS, that the counted text cannot spell.
            and set(header["special_tokens"]) <= set(scope["special_tokens"]),
            f"{name!r} was not read and split as the certificate's text was",
        )
        for line in lines:
            word, count = line.split(" ")
            counts[bytes.fromhex(word)] += int(count)
        hashes = [bytes.fromhex(digest).hex() for digest in header["file_sha256"]]
        return hashes, int(records or "0", 16), sum(header["special_counts"])
    except (LookupError, TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"{name!r} is a damaged counts file: {error!r}") from error


def table_rows(lines: Iterable[str], name: str) -> Iterator[tuple[str, int]]:
    """The word<TAB>count rows. Blank lines are skipped, and the first line may be a header."""
    for index, line in enumerate(line for line in lines if line.strip(" \t\r")):
        if row := regex.fullmatch(r"([^\t]+)\t *([0-9]{1,30})(?:\.00?)?[ \t\r]*", line):
            yield row[1], int(row[2])
        elif index > 0:
            raise ValueError(f"{name!r} has a row that is not word<TAB>count: {line[:40]!r}")


def load_builtin(scope: dict[str, Any]) -> dict[str, Any]:
    """The book's counts, which ship with mintok as data: inside the package in a wheel, at the root of a checkout."""
    packages = Path(__file__).resolve().parents[2]
    folder = packages / "mintok/data" if (packages / "mintok/data").is_dir() else packages.parent / "data"
    book = json.loads((folder / f"{BUILTIN_NAME}.json").read_bytes())
    alphabet = set("".join(book["counts"]))
    may_hold_special = any(alphabet.issuperset(token) for token in scope["special_tokens"])
    if scope["pattern"] != book["pattern"] or scope["reading"]["counts"] or may_hold_special:
        raise ValueError(f"{BUILTIN_NAME} holds only counts under the default pattern; this scope needs the text")
    return book


def hashed(chunks: Iterable[str], digest: Any) -> Iterator[str]:
    for chunk in chunks:
        digest.update(chunk.encode("utf-8", "surrogateescape"))
        yield chunk


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogateescape")).hexdigest()


def summand(digest: str) -> int:
    """Where there are records, the hash is the sum of those of the documents that are not empty."""
    return 0 if digest == EMPTY_HASH else int(digest, 16)
