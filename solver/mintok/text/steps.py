"""Text as a base's tokenizer.json prepares it: its normaliser, its added tokens' habits and its splitting steps.

The tokenizers library does that work, and loads only for a text that needs it.
"""

import functools
import json
import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import regex

from mintok.errors import InputError
from mintok.text.alphabet import unspell
from mintok.text.decoding import bytes_text
from mintok.text.foreign import FOREIGN
from mintok.text.long_texts import in_windows
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.specials import split_at_specials

if TYPE_CHECKING:
    import tokenizers

Step = dict[str, Any]
# The ways in which an added token can be more than its spelling.
HABITS = ("lstrip", "rstrip", "single_word")
# The library holds hundreds of bytes for each character that it is given.
_WINDOW = 2**18
_REPLACEMENT = "\ufffd"
_STRAY_OR_REPLACEMENT = re.compile("[\udc80-\udcff\ufffd]")


def flattened(component: Step | None) -> list[Step]:
    """The steps of a normalizer, a pre-tokenizer or a post-processor, in order."""
    if component is None:
        return []
    if component["type"] == "Sequence":
        members = component.get("normalizers") or component.get("pretokenizers") or component.get("processors", ())
        return [step for member in members for step in flattened(member)]
    return [component]


def with_steps(layout: Mapping[str, Any], own: Pretokenizer) -> Pretokenizer:
    """How the tokenizer.json `layout` splits text. `own` is our pattern for its splitting steps, if we have one."""
    normalisers, splitters = flattened(layout["normalizer"]), flattened(layout["pre_tokenizer"])
    awkward = _awkward_tokens(added := layout["added_tokens"])
    what = [f"the normaliser {step['type']}" for step in normalisers]
    has_pattern = own.pattern is not None and all(step["type"] == "NFC" for step in normalisers)
    if any(step.get("add_prefix_space") for step in splitters):
        what, has_pattern = [*what, "add_prefix_space"], False
    elif own.pattern is None:
        what.append(f"the steps {', '.join(step['type'] for step in splitters)}")
    what += [f"the options of the added token {token!r}" for token in awkward[:1]]
    if not what:
        return own
    habits = {token["content"]: {key: token[key] for key in (*HABITS, "normalized")} for token in added}
    steps = json.dumps([layout["normalizer"], None if has_pattern else layout["pre_tokenizer"], habits])
    split = own if has_pattern else FOREIGN
    return Stepped(split.name, split.pattern, " and ".join(what), steps, bool(normalisers), awkward)


def _awkward_tokens(added: Sequence[Step]) -> tuple[str, ...]:
    """Those that may be matched otherwise than by spelling. The library looks for normalised tokens last."""
    first = tuple(token["content"] for token in added if not token["normalized"])
    initials = {token[0] for token in first}
    return tuple(
        token["content"]
        for token in added
        if any(token[habit] for habit in HABITS)
        or (token["normalized"] and (token["content"].startswith(first) or initials & set(token["content"][1:])))
    )


@dataclass(frozen=True)
class Stepped(Pretokenizer):
    """A base's way from a text to its pretokens, where that takes more than a pattern. `marked` begins it.

    With a pattern, the steps are at most NFC and added tokens. The library then sees only the parts of a text that
    they may change, and the pattern splits what it gives. With no pattern, it gives each pretoken.

    Attributes:
        what: The steps, in words.
        steps: JSON of the normalizer, the pre-tokenizer, and each added token's options.
        normalises: Whether there is a normalizer.
        awkward: The added tokens that may be matched otherwise than by their spelling.
        origin: The base's name and hash.
    """

    what: str
    steps: str = field(repr=False)
    normalises: bool = field(repr=False)
    awkward: tuple[str, ...] = field(repr=False)
    origin: tuple[str, str] = field(default=("the base", ""), repr=False, compare=False)

    def scope(self) -> dict[str, Any]:
        """What a claim says of words that no pattern finds in the text as it was read."""
        import tokenizers

        name, sha256 = self.origin
        split_by = {"tokenizer": name, "sha256": sha256, "library": f"tokenizers {tokenizers.__version__}"}
        return {"pretokenizer": FOREIGN.name, "pattern": None, "split_by": split_by}

    def marked(self, chunks: Iterable[str], tokens: tuple[str, ...], changes: set[bool]) -> Iterator[tuple[bool, str]]:
        """As `mark_specials`, with the text as the steps leave it. `changes` gets True if that is another text."""
        if self.pattern is None:
            changes.add(True)
            for window in in_windows(chunks, functools.partial(self._by_library, tokens), tuple, _WINDOW):
                yield from window
            return
        for piece in self._pieces(chunks, tokens):
            marked = [(index % 2 == 1, part) for index, part in enumerate(split_at_specials(piece, tokens)) if part]
            if not self.spares(piece):
                plain, marked = marked, self._by_library(tokens, piece)
                changes.add(marked != plain)
            yield from marked

    def require_spared(self, words: Iterable[bytes], special_counts: Iterable[tuple[str, int]], name: str) -> None:
        """Counts that were made without the steps will do only if those cannot have changed their text."""
        text = bytes_text(b"\n".join(words))
        # A pretoken that begins with such a mark may have composed with the one before.
        may_compose = self.normalises and regex.search(r"(?m)^\p{NFC_QC=Maybe}", text)
        has_awkward = any(count for token, count in special_counts if token in self.awkward)
        if may_compose or has_awkward or not self.spares(text):
            raise InputError(
                f"{name} was counted without {self.what} of {self.origin[0]}, which may change its words: give the "
                "text itself, which in Python is counted with base.pretokenizer"
            )

    def spares(self, text: str) -> bool:
        """Whether the text is sure to need only the pattern. What is in NFC is so under each version of Unicode."""
        if self.pattern is None or (self.normalises and not unicodedata.is_normalized("NFC", text)):
            return False
        return len(split_at_specials(text, self.awkward)) == 1

    def _pieces(self, chunks: Iterable[str], tokens: tuple[str, ...]) -> Iterator[str]:
        """The text, cut only before white space that neither NFC nor an added token can reach across."""
        held: list[str] = []
        for chunk in chunks:
            if held and (cut := _last_cut(tokens, self.awkward).search(chunk)):
                yield "".join([*held, chunk[: cut.start() + 1]])
                held, chunk = [], chunk[cut.start() + 1 :]
            held.append(chunk)
        yield "".join(held)

    def _by_library(self, tokens: tuple[str, ...], text: str) -> list[tuple[bool, str]]:
        """The library takes only Unicode. U+FFFD, which is no letter, digit or space, holds each stray byte's place."""
        tokenizer, recorder, token_by_id = _splitter(self.steps, tokens)
        held = _STRAY_OR_REPLACEMENT.findall(text)
        marked = [
            (True, token_by_id[added[0].id]) if added else (False, part if self.pattern else _unspelt(part))
            for part, _, added in recorder.splits(tokenizer, _STRAY_OR_REPLACEMENT.sub(_REPLACEMENT, text))
        ]
        if set(held) <= {_REPLACEMENT}:
            return marked
        if sum(part.count(_REPLACEMENT) for _, part in marked) != len(held):
            raise InputError(f"{self.origin[0]} drops or rewrites the bytes of this text that are not UTF-8")
        strays = iter(held)
        return [(is_special, re.sub(_REPLACEMENT, lambda _: next(strays), part)) for is_special, part in marked]


@functools.lru_cache(maxsize=1 << 16)
def _unspelt(word: str) -> str:
    return bytes_text(unspell(word) or b"")


@functools.lru_cache(maxsize=8)
def _last_cut(tokens: tuple[str, ...], awkward: tuple[str, ...]) -> regex.Pattern[str]:
    """A character that is in no token which could go on over the space or line feed after it."""
    reaching = "".join(token for token in tokens if token in awkward or " " in token or "\n" in token)
    return regex.compile(rf"(?r)[^\s{regex.escape(reaching, special_only=False)}][ \n]")


@functools.lru_cache(maxsize=8)
def _splitter(steps: str, tokens: tuple[str, ...]) -> "tuple[tokenizers.Tokenizer, Recorder, dict[int, str]]":
    """A tokenizer with these steps and added tokens, whose empty model is never reached."""
    import tokenizers

    normalizer, pre_tokenizer, habits = json.loads(steps)
    model = {"type": "BPE", "vocab": {}, "merges": []}
    layout = {"normalizer": normalizer, "pre_tokenizer": pre_tokenizer, "model": model}
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(layout))
    tokenizer.add_tokens([tokenizers.AddedToken(token, **habits.get(token, {"normalized": False})) for token in tokens])
    return tokenizer, Recorder.ending(tokenizer), {number: token for token, number in tokenizer.get_vocab().items()}


class Recorder(threading.local):
    """A last pre-tokenizer step. It keeps what the library is about to hand to its model, and ends the call there.

    No other call shows the words together with the added tokens. The model then sees each distinct word only once.
    """

    def __init__(self) -> None:
        self._splits: list[tuple[str, Any, Any]] | None = None

    @classmethod
    def ending(cls, tokenizer: "tokenizers.Tokenizer") -> "Recorder":
        """One that has been put after the tokenizer's own steps."""
        from tokenizers import pre_tokenizers

        own, last = tokenizer.pre_tokenizer, pre_tokenizers.PreTokenizer.custom(recorder := cls())
        tokenizer.pre_tokenizer = last if own is None else pre_tokenizers.Sequence([own, last])
        return recorder

    def pre_tokenize(self, text: Any) -> None:
        self._splits = text.get_splits("normalized", "byte")
        raise StopIteration

    def splits(self, tokenizer: "tokenizers.Tokenizer", text: str) -> list[tuple[str, Any, Any]]:
        """Each word or added token, its offsets, and for an added token its Token in a list."""
        try:
            tokenizer.encode(text, add_special_tokens=False)
        except BaseException as error:  # a panic in Rust is no Exception
            # The library passes on only the message of what is raised in a step.
            if isinstance(error, KeyboardInterrupt) or str(error).startswith("KeyboardInterrupt"):
                raise KeyboardInterrupt from None
            if self._splits is None:
                raise InputError(f"the tokenizers library failed on this text: {error}") from error
        splits, self._splits = self._splits or [], None
        return splits
