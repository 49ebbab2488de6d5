"""Fetching a tokenizer from the Hugging Face hub, into that library's cache. Nothing else here uses the network."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

import huggingface_hub
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

from mintok.display import show_text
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
    repository, _, revision = address.partition("@")
    for names in _CHOICES:
        try:
            files = [huggingface_hub.hf_hub_download(repository, name, revision=revision or None) for name in names]
            for name in companions:
                with contextlib.suppress(EntryNotFoundError):
                    huggingface_hub.hf_hub_download(repository, name, revision=revision or None)
            return Path(files[0])
        except Exception as error:  # each release of the library has its own HTTP client, with its own errors
            # A file that is only missing from the cache means that the hub could not be reached.
            if not isinstance(error, EntryNotFoundError) or isinstance(error, LocalEntryNotFoundError):
                raise InputError(show_text(f"cannot fetch hf:{address}: {' '.join(str(error).split())}")) from error
    raise InputError(show_text(f"hf:{address} has none of {', '.join(names[0] for names in _CHOICES)}"))
