"""The benchmark's texts, by name: books, corpora, and awkward texts that are derived from them.

    python -m experiments.texts LINUX_SOURCE_DIR LARGE_DIR

That writes the three samples of the Linux sources. The benchmark derives the other texts itself.
"""

import argparse
import functools
import random
import string
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

LATIN_1 = ("de_effi_briest", "es_don_quijote", "fi_kalevala", "dictionary")
EIGHT_LANGUAGES = ("eng", "deu", "fin", "swa", "rus", "fas", "hin", "kor")
NTREX_SHARES = {"ntrex_10_percent": 0.1, "ntrex_30_percent": 0.3}
# Each sample is the files of one kind in and below one folder, end to end in the order of their paths.
LINUX_SAMPLES = {
    "kernel_c": ("kernel/sched", "*.c"),
    "kernel_py": ("tools/perf/scripts/python", "*.py"),
    "kernel_rst": ("Documentation/admin-guide/mm", "*.rst"),
}


def with_centred_headings(book: str) -> str:
    """A row of stars after every 90th line, and after every 200th a heading with 12 to 55 spaces before it."""
    indents = random.Random(5)

    def added_after(index: int) -> str:
        stars = "\n" + 5 * "*".rjust(8) if index % 90 == 0 else ""
        return stars + (f"\n{' ' * indents.randrange(12, 56)}Chapter" if index % 200 == 7 else "")

    return "\n".join(line + added_after(index) for index, line in enumerate(book.split("\n")))


def with_line(book: str, alphabet: str, length: int, skipped: int = 0) -> str:
    """One more line, of random characters. It takes up the random sequence after `skipped` of them."""
    characters = random.Random(1).choices(alphabet, k=skipped + length)
    return f"{book}\n{''.join(characters[skipped:])}\n"


def _alice_plus(alphabet: str, length: int, skipped: int = 0) -> tuple[str, Callable[[str], str]]:
    return "alice", functools.partial(with_line, alphabet=alphabet, length=length, skipped=skipped)


# By name: the book, and what is done to it.
DERIVED_BOOKS = {
    "emma_centred": ("emma", with_centred_headings),
    "alice_plus_300_equals": _alice_plus("=", 300),
    "alice_plus_10000_equals": _alice_plus("=", 10_000),
    "alice_plus_3000_letters": _alice_plus(string.ascii_lowercase, 3000),
    "alice_plus_10000_letters": _alice_plus(string.ascii_lowercase, 10_000, skipped=3000),
}


class Text(NamedTuple):
    inputs: tuple[Path, ...]
    is_latin_1: bool

    @property
    def arguments(self) -> list[str]:
        return [*map(str, self.inputs), *(["--encoding", "latin-1"] if self.is_latin_1 else [])]


def find_text(name: str, books: Path, large: Path, derived: Path) -> Text | None:
    """None if it is missing. A text that is made from another is written into `derived`."""
    if name in DERIVED_BOOKS:
        inputs = _derive_book(name, books, derived)
    elif name.startswith("ntrex"):
        inputs = _part_of_ntrex(name, large / "ntrex", derived)
    else:
        file = "gcide.dict.dz" if name == "dictionary" else f"{name}.txt"
        inputs = [books / file if (books / file).exists() else large / file]
    return Text(tuple(inputs), name in LATIN_1) if inputs and all(path.exists() for path in inputs) else None


def _derive_book(name: str, books: Path, derived: Path) -> list[Path]:
    """Line ends become LF, and the byte order mark goes."""
    source, change = DERIVED_BOOKS[name]
    if not (book := books / f"{source}.txt").exists():
        return []
    derived.mkdir(parents=True, exist_ok=True)
    (path := derived / f"{name}.txt").write_bytes(change(book.read_text(encoding="utf-8-sig")).encode())
    return [path]


def _part_of_ntrex(name: str, ntrex: Path, derived: Path) -> list[Path]:
    """A folder is one source, so a fair row names the languages' files."""
    files = sorted(ntrex.glob("*.txt"))
    if name == "ntrex_all_languages" or not files:
        return files
    if name == "ntrex_8_languages":
        return [ntrex / f"{language}.txt" for language in EIGHT_LANGUAGES]
    if name not in NTREX_SHARES:
        return [ntrex]
    (part := derived / name).mkdir(parents=True, exist_ok=True)
    for file in files:
        lines = file.read_bytes().splitlines(keepends=True)
        (part / file.name).write_bytes(b"".join(lines[: round(NTREX_SHARES[name] * len(lines))]))
    return [part]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Write the benchmark's samples of the Linux sources.")
    parser.add_argument("linux", type=Path, help="the archive in Debian's linux-source-6.1, unpacked")
    parser.add_argument("out", type=Path, help="the folder to give the benchmark as --large")
    args = parser.parse_args(argv)
    args.out.mkdir(parents=True, exist_ok=True)
    for name, (folder, pattern) in LINUX_SAMPLES.items():
        if not (files := sorted((args.linux / folder).rglob(pattern), key=str)):
            parser.error(f"there is no {pattern} in {args.linux / folder}")
        (args.out / f"{name}.txt").write_bytes(b"".join(file.read_bytes() for file in files))


if __name__ == "__main__":
    main()
