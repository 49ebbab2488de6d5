"""The files and tokenizers that a config names. A path starts from the config's folder, the validation's context."""

import os
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from mintok.formats.importing import HUB_PREFIX
from mintok.text.builtin import BUILTIN_NAME
from mintok.text.listing import STANDARD_INPUT


def _file(name: str, info: ValidationInfo) -> str:
    if name in ("", STANDARD_INPUT) or "\0" in name:
        raise ValueError(f"must name files or folders, not {name!r}")
    assert isinstance(info.context, Path)
    return str(info.context / os.path.expanduser(name))


def _input(name: str, info: ValidationInfo) -> str:
    return name if name == BUILTIN_NAME else os.path.realpath(_file(name, info))


def _tokenizer(name: str, info: ValidationInfo) -> str:
    return name if name.startswith(HUB_PREFIX) else os.path.abspath(_file(name, info))


def short_name(path: str) -> str:
    """Of a file or a tokenizer, fit to be part of a folder's name."""
    file = Path(path.removeprefix(HUB_PREFIX))
    name = file.parent.name if file.name in ("tokenizer.json", "tokenizer.model", "vocab.json") else file.name
    return re.sub(r"[^\w.-]+", "-", re.sub(r"\.(json|model|tiktoken)$", "", name)).strip(".-")[:40]


FilePath = Annotated[str, AfterValidator(_file)]
InputPath = Annotated[str, AfterValidator(_input)]
TokenizerPath = Annotated[str, AfterValidator(_tokenizer)]
