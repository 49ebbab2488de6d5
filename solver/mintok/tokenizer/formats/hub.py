"""Fetching a tokenizer from the Hugging Face hub, into that library's cache. Nothing else here uses the network."""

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
    for names in _CHOICES:
        try:
            files = [_download(address, name) for name in names]
        except InputError:
            # Where tokenizer.json is known to be absent, any other format that is cached is the tokenizer.
            if names == _CHOICES[0]:
                raise
            later = ([_cached(address, name) for name in choice] for choice in _CHOICES[1:])
            if not (cached := next((found for found in later if all(isinstance(file, str) for file in found)), None)):
                raise
            files = [Path(file) for file in cached]
        if files[0] and all(files):
            for name in companions:
                _download(address, name)
            return files[0]
    raise InputError(f"hf:{address} has none of {', '.join(names[0] for names in _CHOICES)}")


def _cached(address: str, name: str) -> Any:
    repository, _, revision = address.partition("@")
    return huggingface_hub.try_to_load_from_cache(repository, name, revision=revision or None)


def _download(address: str, name: str) -> Path | None:
    """None only if the hub has said, now or to the cache, that the repository lacks the file."""
    repository, _, revision = address.partition("@")
    try:
        return Path(huggingface_hub.hf_hub_download(repository, name, revision=revision or None))
    except Exception as error:  # each release of the library has its own HTTP client, with its own errors
        # The library raises the local kind for a hub that is offline or failing.
        if isinstance(error, LocalEntryNotFoundError):
            if _cached(address, name) is huggingface_hub._CACHED_NO_EXIST:
                return None
        elif isinstance(error, EntryNotFoundError):
            return None
        raise InputError(f"cannot fetch hf:{address}: {' '.join(str(error).split())} ({name})") from error
