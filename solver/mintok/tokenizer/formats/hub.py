"""Fetching a tokenizer from the Hugging Face hub, into that library's cache. Nothing else here uses the network."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

from mintok.errors import InputError

# The first that a repository has is its tokenizer.
_CHOICES = (
    ("tokenizer.json",),
    ("tokenizer.model",),
    ("spiece.model",),
    ("sentencepiece.bpe.model",),
    ("vocab.json", "merges.txt"),
)


def fetch(address: str, companions: Iterable[str] = ()) -> Path:
    """The tokenizer's file, for OWNER/NAME or OWNER/NAME@REVISION. Those `companions` that exist lie beside it."""
    repository = _Repository(address)
    file = repository.tokenizer_file()
    for name in companions:
        repository.download(name)
    repository.note_absent_beside(file)
    return file


class _Repository:
    def __init__(self, address: str) -> None:
        self._address = address
        self._name, _, revision = address.partition("@")
        self._revision = revision or None
        self._absent: list[str] = []

    def tokenizer_file(self) -> Path:
        for names in _CHOICES:
            try:
                files = list(map(self.download, names))
            except InputError:
                # Where tokenizer.json is known to be absent, any other format that is cached is the tokenizer.
                for choice in _CHOICES[1:] if names != _CHOICES[0] else ():
                    if all(isinstance(self._cached(name), str) for name in choice):
                        return Path(self._cached(choice[0]))
                raise
            if files[0] and all(files):
                return files[0]
        raise InputError(f"hf:{self._address} has none of {', '.join(names[0] for names in _CHOICES)}")

    def download(self, name: str) -> Path | None:
        """None only if the hub has said, now or to the cache, that the repository lacks the file."""
        try:
            return Path(huggingface_hub.hf_hub_download(self._name, name, revision=self._revision))
        except Exception as error:  # each release of the library has its own HTTP client, with its own errors
            is_absent = isinstance(error, EntryNotFoundError)
            if isinstance(error, LocalEntryNotFoundError):
                # The hub is offline or failing, or it is a mirror whose 404 lacks the hub's headers.
                status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
                is_absent = status == 404 or self._cached(name) is huggingface_hub._CACHED_NO_EXIST
            if not is_absent:
                reason = " ".join(str(error).split())
                raise InputError(f"cannot fetch hf:{self._address}: {reason} ({name})") from error
        self._absent.append(name)
        return None

    def note_absent_beside(self, file: Path) -> None:
        """In the cache's own way, for use offline. The library does this only for the hub's 404, not for a mirror's."""
        snapshot = file.parent
        for name in self._absent if snapshot.parent.name == "snapshots" else ():
            mark = snapshot.parents[1] / ".no_exist" / snapshot.name / name
            with contextlib.suppress(OSError):
                mark.parent.mkdir(parents=True, exist_ok=True)
                mark.touch()

    def _cached(self, name: str) -> Any:
        return huggingface_hub.try_to_load_from_cache(self._name, name, revision=self._revision)
