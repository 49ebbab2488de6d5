"""The ways in: a certificate in a file, in bytes or as JSON data."""

import contextlib
import io
import json
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from mintok_check.budget import Budget
from mintok_check.claim import CERTIFICATE_NAME, CLAIM_KEYS, Proved, Verdict, check, streamed, version_of
from mintok_check.fields import Refused, Rejected, field, without_collection
from mintok_check.reading import Reader
from mintok_check.ties import Ties, tie_folder
from mintok_check.words import read_words

Pause = Callable[[], None] | None


def check_run(
    path: str | os.PathLike[str], text: Sequence[str] = (), *, threads: int = 1, pause: Pause = None
) -> Verdict:
    """Check a run's folder, whose other files must agree with its certificate, or a lone certificate.

    Args:
        path: The folder or the file.
        text: The inputs from which to rebuild the word counts. Without them, the counts are taken as given.
        threads: The number of cores to use.
        pause: A function that is called often, and may raise to abandon the check.

    Raises:
        Rejected: If the claim is not proved.
        Refused: If the certificate is too large to check. It is a kind of `Rejected`.
        OSError: If a file cannot be read.
    """
    return examine(Path(path), text, threads, pause)[0].verdict


def check_bytes(content: bytes, *, threads: int = 1, pause: Pause = None) -> Verdict:
    """Check the content of a certificate's file. The other arguments are those of `check_run`."""
    with _guarded():
        reader = Reader(io.BytesIO(content), "the certificate", Budget(len(content), threads, pause))
        return check(streamed(reader), (), reader.budget).verdict


def check_certificate(certificate: Any, text: Sequence[str] = ()) -> Verdict:
    """Check a certificate that is parsed already. Its budget is that of its JSON as a plain file."""
    with _guarded():
        try:
            size = len(json.dumps(certificate, separators=(",", ":")))
        except (TypeError, ValueError) as error:
            raise Rejected(f"the certificate is not JSON data: {error}") from None
        return check(certificate, text, Budget(size)).verdict


def read_claim(path: str | os.PathLike[str]) -> dict[str, Any]:
    """What a run's certificate claims, unchecked: the members that come before its words."""
    with _opened(Path(path)) as reader:
        return _members(reader, lambda version: CLAIM_KEYS[version])


def read_word_counts(path: str | os.PathLike[str]) -> dict[bytes, int]:
    """The words of a run's certificate, unchecked."""
    with _opened(Path(path)) as reader:
        members = _members(reader, lambda _: ("format_version", "words"))
        return read_words(members["words"], members["format_version"], reader.budget).as_dict()


def examine(path: Path, text: Sequence[str], threads: int, pause: Pause) -> tuple[Proved, Ties]:
    """What the certificate proves, and which of a folder's other files agree with it."""
    with _opened(path, threads, pause) as reader:
        proved = check(streamed(reader), text, reader.budget)
        return proved, tie_folder(path, proved) if path.is_dir() else Ties({}, {})


def _members(reader: Reader, wanted: Callable[[int], Sequence[str]]) -> dict[str, Any]:
    """Some members, read with as little of the rest as their order allows."""
    members: dict[str, Any] = {}
    for key in reader.keys():  # noqa: SIM118
        members[key] = reader.value()
        if "format_version" in members and set(members) >= set(wanted(version_of(members))):
            break
    return {key: field(members, key) for key in wanted(version_of(members))}


@contextlib.contextmanager
def _opened(path: Path, threads: int = 1, pause: Pause = None) -> Iterator[Reader]:
    path = path / CERTIFICATE_NAME if path.is_dir() else path
    with open(path, "rb") as opened, _guarded():
        file: BinaryIO = opened if opened.seekable() else io.BytesIO(opened.read())
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        yield Reader(file, path.name, Budget(size, threads, pause))


@contextlib.contextmanager
def _guarded() -> Iterator[None]:
    with without_collection():
        try:
            yield
        except RecursionError:
            raise Rejected("a value is nested too deeply") from None
        except MemoryError:
            raise Refused("the certificate is too large to check in the memory that this machine has free") from None
