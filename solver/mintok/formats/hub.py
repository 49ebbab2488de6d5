"""Fetching a tokenizer from the Hugging Face hub, into that library's cache. Nothing else here uses the network."""

import contextlib
from collections.abc import Callable, Iterable
from pathlib import Path

import huggingface_hub
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError, OfflineModeIsEnabled

from mintok.errors import InputError
from mintok_check.listing import NAMED_TEMPLATES

# The first that a repository has is its tokenizer. A vocab.json needs merges.txt too.
_CHOICES = ("tokenizer.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "vocab.json")


def fetch(address: str, companions: Iterable[str] = ()) -> Path:
    """The tokenizer's file, for OWNER/NAME or OWNER/NAME@REVISION. Those `companions` that exist lie beside it."""
    repository, _, revision = address.partition("@")
    absent: list[str] = []

    def cached(name: str) -> object:
        return huggingface_hub.try_to_load_from_cache(repository, name, revision=revision or None)

    def failure(error: Exception, name: str) -> InputError:
        return InputError(f"cannot fetch hf:{address}: {' '.join(str(error).split())} ({name})")

    def download(name: str) -> str | None:
        """None only if the hub has said, now or to the cache, that the repository lacks the file."""
        try:
            return huggingface_hub.hf_hub_download(repository, name, revision=revision or None)
        except Exception as error:  # each release of the library has its own HTTP client, with its own errors
            is_absent = isinstance(error, EntryNotFoundError)
            if isinstance(error, LocalEntryNotFoundError):
                # The hub is offline or failing, or it is a mirror whose 404 lacks the hub's headers.
                status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
                is_absent = status == 404 or cached(name) is huggingface_hub._CACHED_NO_EXIST
            if not is_absent:
                raise failure(error, name) from error
        absent.append(name)
        return None

    def named_templates(snapshot: Path) -> list[str]:
        """Those still to fetch. Offline, or if an earlier call has asked, the cache has the last word."""
        try:
            entries = huggingface_hub.list_repo_tree(repository, NAMED_TEMPLATES, revision=revision or None)
            return [entry.path for entry in entries if entry.path.endswith(".jinja")]
        except EntryNotFoundError:
            absent.append(NAMED_TEMPLATES)
        except Exception as error:
            is_known = (snapshot / NAMED_TEMPLATES).is_dir() or cached(NAMED_TEMPLATES) is not None
            if not (is_known or isinstance(error, OfflineModeIsEnabled)):
                raise failure(error, NAMED_TEMPLATES) from error
        return []

    try:
        file = _first_of(_CHOICES, download)
    except InputError:
        # Where tokenizer.json is known to be absent, any other format that is cached is the tokenizer.
        if not absent or not (file := _first_of(_CHOICES[1:], cached)):
            raise
    if file is None:
        raise InputError(f"hf:{address} has none of {', '.join(_CHOICES)}")
    # `transformers` saves named templates beside the default one.
    if "chat_template.jinja" in [name for name in companions if download(name)]:
        for name in named_templates(file.parent):
            download(name)
    # For use offline, in the cache's own way. The library does this only for the hub's 404, not for a mirror's.
    for name in absent if file.parents[1].name == "snapshots" else ():
        with contextlib.suppress(OSError):
            (marks := file.parents[2] / ".no_exist" / file.parent.name).mkdir(parents=True, exist_ok=True)
            (marks / name).touch()
    return file


def _first_of(names: Iterable[str], find: Callable[[str], object]) -> Path | None:
    for name in names:
        if isinstance(file := find(name), str) and (name != "vocab.json" or isinstance(find("merges.txt"), str)):
            return Path(file)
    return None
