"""The `tokenizers` of a sweep's config: each is measured on each text, as by `mintok gap`."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mintok.errors import InputError
from mintok.study.sweep.fields import Fields, require_name
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, Pretokenizer
from mintok.tokenizer.formats.imported import Imported
from mintok.tokenizer.importing import HUB_PREFIX, load_tokenizer

_KEYS = ("name", "path", "pretokenizer", "pattern", "special_tokens")


@dataclass(frozen=True)
class GivenTokenizer:
    name: str
    path: str
    pretokenizer: Pretokenizer | None
    special_tokens: tuple[str, ...]

    def open(self) -> Imported:
        imported = load_tokenizer(self.path)
        if not self.path.startswith(HUB_PREFIX):
            imported.name = self.name  # a cell's scope has it, and must not change when the files are moved
        imported.complete(self.pretokenizer, self.special_tokens)
        return imported


def read_tokenizers(entries: list[str | dict[str, Any]], base: Path) -> list[GivenTokenizer]:
    tokenizers: dict[str, GivenTokenizer] = {}
    for entry in entries:
        fields = Fields({"path": entry} if isinstance(entry, str) else entry, "tokenizers", _KEYS)
        path = fields.one("path", str, default="")
        if not path or "\0" in path:
            raise InputError(f"each of the tokenizers needs a path or hf:OWNER/NAME, not {path!r}")
        if not path.startswith(HUB_PREFIX):
            path = os.path.abspath(base / os.path.expanduser(path))
        name = fields.one("name", str, default=_default_name(path))
        require_name(name, "a tokenizer")
        if name in tokenizers:
            raise InputError(f'two tokenizers are called {name}: write one as {{ name = "...", path = "..." }}')
        preset, pattern = fields.one("pretokenizer", str), fields.one("pattern", str)
        is_split_given = preset is not None or pattern is not None
        pretokenizer = Pretokenizer.choose(preset or DEFAULT_PRETOKENIZER, pattern) if is_split_given else None
        tokenizers[name] = GivenTokenizer(
            name, path, pretokenizer, tuple(fields.many("special_tokens", str, default=[]))
        )
    return list(tokenizers.values())


def _default_name(path: str) -> str:
    file = Path(path.removeprefix(HUB_PREFIX))
    name = file.parent.name if file.name in ("tokenizer.json", "tokenizer.model", "vocab.json") else file.name
    return re.sub(r"[^\w.-]+", "-", re.sub(r"\.(json|model|tiktoken)$", "", name)).strip(".-")[:40]
