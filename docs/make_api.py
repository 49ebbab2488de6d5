"""Write docs/api.md from the docstrings of the public names: python docs/make_api.py"""

import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mintok
import mintok_check
from mintok.options import options_of
from mintok.run.request import GROUPS
from mintok.study.compare import Comparison, Row, Table
from mintok.study.measured.gap_record import Gap
from mintok.study.split import Split

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """\
# Python API

These names are public, and keep working from one release to the next. What no page of the manual describes is internal.
[The tutorial](tutorial.md) shows them at work. `python docs/make_api.py` writes this page from the docstrings.
"""
OPTIONS = """\
### Options

`require`, `forbid` and `forbid_pattern` take one value or a list, and a token may be a str or bytes.
`extend` and `prune` take a path, hf:OWNER/NAME, a `Tokenizer` or a `Base`, and `chat_template` a template or its path.
`cuts` and `rounding` also take [your own functions](extending.md), and `parameters` is a dict or a `Parameters`.

| option | default | meaning |
| --- | --- | --- |
"""
# Each class with the members that are public. "__init__" stands for a class that users call.
CLASSES: dict[type, str] = {
    mintok.Corpus: "from_files from_text from_iterator from_counts from_sources",
    mintok.Result: "vocabulary gap_percent plain_tokens unused_slots as_json save load",
    mintok.Tokenizer: "__init__ vocab_size encode encode_batch segment decode decode_bytes decode_batch pack save load",
    mintok.Base: "load vocab_size pretokenizer special_tokens",
    Gap: "gap_percent describe_losses as_json",
    Comparison: "as_json",
    Split: "extra_percent describe",
    Table: "ours",
    Row: "",
    mintok.Parameters: "of changes",
    mintok.Cut: "__init__",
    mintok.CutFamily: "__init__",
    mintok.InputError: "",
    mintok.SolverError: "",
    mintok.RunWarning: "",
}


def page() -> str:
    functions = [mintok.solve, mintok.gap, mintok.compare]
    checker = [getattr(mintok_check, name) for name in mintok_check.__all__]
    parts = [INTRODUCTION]
    for entry in [*functions, *CLASSES, *checker]:
        package = next((each for each in (mintok, mintok_check) if entry.__name__ in each.__all__), None)
        name = f"{package.__name__}.{entry.__name__}" if package else entry.__name__
        parts += _entry(name, entry, CLASSES.get(entry, "").split())
        parts += [TABLES[entry]()] if entry in TABLES else []
    return "\n".join(parts)


def _options() -> str:
    rows = [f"| `{name}` | `{_shown(each.default)}` | {each.help} |\n" for name, each in options_of(*GROUPS).items()]
    return OPTIONS + "".join(rows)


def _shown(default: Any) -> str:
    return repr({} if isinstance(default, mintok.Parameters) else "default" if isinstance(default, tuple) else default)


def _parameters() -> str:
    rows = [
        f"| `{group.name}.{each.name}` | {each.default:,} | {each.metadata['meaning']} |\n"
        for group in dataclasses.fields(mintok.Parameters)
        for each in dataclasses.fields(getattr(mintok.Parameters(), group.name))
    ]
    return "### The parameters\n\n| parameter | default | meaning |\n| --- | ---: | --- |\n" + "".join(rows)


TABLES: dict[Any, Callable[[], str]] = {mintok.solve: _options, mintok.Parameters: _parameters}


def _entry(name: str, entry: Any, members: list[str]) -> Iterator[str]:
    yield f"## {name}\n"
    if inspect.isfunction(entry) or "__init__" in members:
        yield _signature(name, entry)
    yield _markdown(name, entry)
    for member in members:
        if member != "__init__":
            value, full_name = getattr(entry, member), f"{entry.__name__}.{member}"
            yield f"### {full_name}\n"
            if callable(value):
                yield _signature(full_name, value)
            yield _markdown(full_name, value)


def _signature(name: str, function: Any) -> str:
    """Without the types, which the descriptions give in words."""
    given = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    lines = [f"{name}("]
    for argument in re.split(r"(?<=, )", f"{inspect.Signature(bare)}"[1:]):
        if len(lines[-1] + argument) > 100:
            lines[-1:] = [lines[-1].rstrip(), "    "]
        lines[-1] += argument
    return "```text\n" + "\n".join(lines) + "\n```\n"


def _markdown(name: str, entry: Any) -> str:
    """The sections of a docstring, such as Args, become lists."""
    if not entry.__doc__:
        raise ValueError(f"{name} is public, and has no docstring")
    text = re.sub(r"^(Args|Attributes|Returns|Raises):$", r"**\1**\n", inspect.cleandoc(entry.__doc__), flags=re.M)
    text = re.sub(r"^    (\**\w+): ", r"- `\1`: ", text, flags=re.M)
    return re.sub(r"^ {4,}", "  ", text, flags=re.M) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
