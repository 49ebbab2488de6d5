"""The ways in, and the order of a check: the claim, the text, the proof, and a run's other files."""

import contextlib
import io
import json
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from mintok_check import reference as reference_checker
from mintok_check.errors import Refused, Rejected, require
from mintok_check.fields import field
from mintok_check.limits import Limits, Watch, current_watch, watching
from mintok_check.origin import check_origin
from mintok_check.proof.claim import CLAIM_KEYS, MERGES, TABLE_KEYS, Claim, Verdict, prove, version_of
from mintok_check.proof.words import read_words
from mintok_check.reading import Reader, without_collection
from mintok_check.statement import Proved
from mintok_check.ties import tie_folder

CERTIFICATE_NAME = "certificate.json.gz"

Pause = Callable[[], None] | None


def check_run(
    path: str | os.PathLike[str],
    text: Sequence[str] = (),
    *,
    threads: int | str = "auto",
    pause: Pause = None,
    limits: Limits | None = None,
    reference: bool = False,
) -> Verdict:
    """Check a run's folder, whose other files must agree with its certificate, or a lone certificate.

    Args:
        path: The folder or the file.
        text: The inputs from which to rebuild the word counts. Without them, the counts are taken as given.
        threads: The number of cores to use, or "auto" for all that the process may.
        pause: A function that is called often, and may raise to abandon the check.
        limits: A `Limits`, in place of the default ones.
        reference: Have the reference checker confirm the claim too. It is slow, and neither pauses nor is timed.

    Raises:
        Rejected: If the claim is not proved.
        Refused: If the certificate is too large to check. It is a kind of `Rejected`.
        OSError: If a file cannot be read.
    """
    return examine(Path(path), text, threads, pause, limits, reference).claim.verdict


def check_bytes(
    content: bytes, *, threads: int | str = "auto", pause: Pause = None, limits: Limits | None = None
) -> Verdict:
    """Check the content of a certificate's file. The other arguments are those of `check_run`."""
    with _guarded(len(content), threads, pause, limits):
        return _check(_streamed(Reader(io.BytesIO(content), "the certificate")), ()).claim.verdict


def check_certificate(certificate: Any, text: Sequence[str] = (), *, limits: Limits | None = None) -> Verdict:
    """Check a certificate that is parsed already. Its default limits are those of its JSON as a plain file."""
    try:
        size = len(json.dumps(certificate, separators=(",", ":")))
    except (TypeError, ValueError, RecursionError) as error:
        raise Rejected(f"the certificate is not JSON data: {error}") from None
    with _guarded(size, limits=limits):
        return _check(certificate, text).claim.verdict


def read_claim(path: str | os.PathLike[str]) -> dict[str, Any]:
    """What a run's certificate claims, unchecked: the members that come before its words."""
    with _opened(Path(path)) as reader:
        return _members(reader, lambda version: CLAIM_KEYS[version])


def read_word_counts(path: str | os.PathLike[str]) -> dict[bytes, int]:
    """The words of a run's certificate, unchecked."""
    with _opened(Path(path)) as reader:
        members = _members(reader, lambda _: ("format_version", "words"))
        return read_words(members["words"], members["format_version"]).as_dict()


def examine(
    path: Path, text: Sequence[str], threads: int | str, pause: Pause, limits: Limits | None, twice: bool
) -> Proved:
    """All that `check_run` finds. With `twice`, the reference checker must accept the same file as well."""
    with _opened(path, threads, pause, limits) as reader:
        proved = _check(_streamed(reader), text)
        if path.is_dir():
            proved.ties = tie_folder(path, proved.claim, proved.findings)
        if twice:
            reader.file.seek(0)
            _confirm_by_reference(reader.file.read(), proved.claim)
            proved.by_reference = True
        return proved


def _check(certificate: Any, text: Sequence[str]) -> Proved:
    claim, taken_as_given = Claim(certificate), None
    scope, words = claim.scope.stated, claim.words.list
    check_origin(scope)
    if text:
        from mintok_check.text import check_text

        specials = claim.objective.special_count
        taken_as_given = check_text(text, scope, words.as_dict(), specials, claim.version, list(words.by_source()))
    current_watch().start(len(words.text))  # What the user's own text took is not held against the certificate.
    return Proved(claim, prove(claim, certificate), taken_as_given)


def _confirm_by_reference(content: bytes, claim: Claim) -> None:
    # It holds every edge, and every substring as bytes.
    reach = claim.words.lengths.clip(max=claim.words.longest)
    spelled = int((reach**2 * (3 * claim.words.lengths - 2 * reach)).sum()) // 6
    current_watch().look(300 * claim.words.edges + spelled)
    try:
        figures = reference_checker.check(content)
    except reference_checker.NotProved as reason:
        raise Rejected(f"the reference checker does not confirm it: {reason}") from None
    require(figures == (claim.tokens, claim.lower_bound), "the file changed while it was checked")


def _streamed(reader: Reader) -> dict[str, Any]:
    """The certificate. Where its cuts and then its tree come last, they are iterators that read on in the file."""
    certificate: dict[str, Any] = {}
    keys = reader.keys()

    def tree() -> Iterator[Any]:
        for key in keys:
            require(key == "tree", f"the certificate has the unknown field {key!a:.60}")
            yield from reader.elements("the tree")

    for key in keys:
        head = {*CLAIM_KEYS[version_of(certificate)], *TABLE_KEYS} if "format_version" in certificate else None
        if key == "cuts" and set(certificate) - {MERGES} == head:
            return certificate | {"cuts": reader.elements("the cuts"), "tree": tree()}
        certificate[key] = reader.value()
    return certificate


def _members(reader: Reader, wanted: Callable[[int], Sequence[str]]) -> dict[str, Any]:
    """Some members, read with as little of the rest as their order allows."""
    members: dict[str, Any] = {}
    for key in reader.keys():  # noqa: SIM118
        members[key] = reader.value()
        if "format_version" in members and set(members) >= set(wanted(version_of(members))):
            break
    return {key: field(members, key) for key in wanted(version_of(members))}


@contextlib.contextmanager
def _opened(path: Path, threads: int | str = 1, pause: Pause = None, limits: Limits | None = None) -> Iterator[Reader]:
    path = path / CERTIFICATE_NAME if path.is_dir() else path
    with open(path, "rb") as opened:
        file: BinaryIO = opened if opened.seekable() else io.BytesIO(opened.read())
        with _guarded(file.seek(0, os.SEEK_END), threads, pause, limits):
            file.seek(0)
            yield Reader(file, path.name)


@contextlib.contextmanager
def _guarded(size: int, threads: int | str = 1, pause: Pause = None, limits: Limits | None = None) -> Iterator[None]:
    """`size` is that of the certificate's file."""
    with without_collection(), watching(Watch(limits or Limits(), size, threads, pause)):
        try:
            yield
        except RecursionError:
            raise Rejected("a value is nested too deeply") from None
        except MemoryError:
            raise Refused("the certificate is too large to check in the memory that this machine has free") from None
