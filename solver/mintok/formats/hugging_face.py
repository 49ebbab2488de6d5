"""A tokenizer.json in Hugging Face's tokenizers library: its normalizer, its pre-tokenizer and its added tokens."""

import contextlib
import json
import random
import re
from collections.abc import Iterable
from typing import Any

import tokenizers

from mintok.errors import InputError
from mintok.formats import pieces
from mintok.formats.alphabet import spell, unspell
from mintok.formats.byte_pattern import exported_pattern
from mintok.formats.hugging_face_model import ImportedModel, loading, reveal_dropping
from mintok.formats.imported import ADDS_SPACE, ByteLevel, NoClaim, Span
from mintok.text.decoding import bytes_text, text_bytes
from mintok.text.pretokenizer import PRESETS, Pretokenizer

Step = dict[str, Any]

# A Digits step before GPT-2's pattern, as in SmolLM2 and StarCoder. To that pattern, a digit then ends the text.
_GPT2_BETWEEN_DIGITS = r"|'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?[^\s\p{L}\p{N}]+|\s+(?![^\s\p{N}])|\s"
# Letters of each case, digits, marks, white space and signs, none of them new to Unicode or changed by NFC.
_PROBE_PARTS = (
    *"aZéЖж好のカ한عक'.,-_/<$😀 \t\n\r\u00a0\u3000\u093f10٣²",
    *("the", "The", "THE", "'s", "'LL", "2024", "12345", "  ", "    ", "\n\n", "\r\n", "...", " a", " 1"),
)
_PROBES = 300
_REPLACEMENT = "\ufffd"
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


class _Recorder:
    """A last pre-tokenizer step. It keeps what the library is about to hand to its model, and ends the call there.

    No other call shows the words together with the added tokens. The model then sees each distinct word only once.
    """

    def __init__(self) -> None:
        self._splits: list[tuple[str, Any, Any]] | None = None

    def pre_tokenize(self, text: Any) -> None:
        self._splits = text.get_splits("normalized", "byte")
        raise StopIteration

    def splits(self, tokenizer: tokenizers.Tokenizer, text: str) -> list[tuple[str, Any, Any]]:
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


class TokenizerJson(ImportedModel):
    def __init__(self, content: str, recorded: Pretokenizer | None = None) -> None:
        """`recorded` is the pattern that a file of mintok's own was exported with."""
        with loading():
            self._tokenizer = tokenizers.Tokenizer.from_str(content)
            # As the library writes it, the file has every default, and the present form of each older one.
            data = json.loads(self._tokenizer.to_str())
            if reveal_dropping(data["model"]):
                self._tokenizer = tokenizers.Tokenizer.from_str(json.dumps(data))
        normalisers = _flattened(data["normalizer"], "normalizers")
        splitters = _flattened(data["pre_tokenizer"], "pretokenizers")
        self._data, self._normalisers, self._splitters = data, normalisers, splitters
        self.kind = f"Hugging Face {data['model']['type']}"
        self.steps = tuple(step["type"] for step in normalisers + splitters)
        super().__init__(self._tokenizer.model, data["model"], is_byte_level="ByteLevel" in self.steps)
        self._has_dropout = bool(data["model"].get("dropout"))

        added = self._tokenizer.get_added_tokens_decoder()
        self._take_special_tokens(added[number].content for number in sorted(added))
        indices = {token: index for index, token in enumerate(self.special_tokens)}
        self._special_by_id = {number: indices[token.content] for number, token in added.items()}

        splitters = [step for step in splitters if step["type"] != "ByteLevel" or step["use_regex"]]
        is_exported = any(step["type"] == "ByteLevel" for step in normalisers)
        self._lacks_pattern = self._is_byte_level and not splitters and not is_exported
        if self._is_byte_level and not self._lacks_pattern:
            self.pretokenizer = recorded or _likely_pattern(splitters, is_exported)
        self._recorder = _Recorder()
        self._cuts: pieces.WhiteSpaceCuts | None = None

    def complete(self, pretokenizer: Pretokenizer | None, special_tokens: Iterable[str]) -> None:
        if self._has_dropout:
            raise NoClaim(f"no gap can be claimed for {self.name}: it drops merges at random (dropout)")
        if self._lacks_pattern:
            self.take_pattern(pretokenizer)
            self.steps += ("the given pattern",)
        super().complete(pretokenizer, special_tokens)
        own, last = self._tokenizer.pre_tokenizer, tokenizers.pre_tokenizers.PreTokenizer.custom(self._recorder)
        normaliser = self._tokenizer.normalizer
        marks_spaces = normaliser is not None and " " not in normaliser.normalize_str("a b")
        splits_at_spaces = own is not None and len(own.pre_tokenize_str("a▁b▁c" if marks_spaces else "a b c")) > 1
        writes_any_stretch = self._settings["type"] in ("BPE", "Unigram")
        if writes_any_stretch and not (self._is_byte_level or splits_at_spaces or self._has_marks):
            ids = range(max(self._entries, default=-1) + 1)
            self._cuts = pieces.WhiteSpaceCuts([self._token_by_id.get(number, b"") for number in ids])
            self.steps += (pieces.STEP,)
        self._tokenizer.pre_tokenizer = last if own is None else tokenizers.pre_tokenizers.Sequence([own, last])

    def byte_level(self, pretokenizer: Pretokenizer | None) -> ByteLevel:
        if not self._is_byte_level:
            return super().byte_level(pretokenizer)
        added = self._data["added_tokens"]
        if self._has_dropout:
            raise NoClaim("it drops merges at random (dropout)")
        if any(step.get("add_prefix_space") for step in self._splitters):
            raise NoClaim(ADDS_SPACE)
        if others := [step["type"] for step in self._normalisers if step["type"] not in ("NFC", "ByteLevel")]:
            raise NoClaim(f"it normalises text ({', '.join(others)}), and mintok's tokenizers never change a text")
        if whole := [token["content"] for token in added if token["single_word"]]:
            raise NoClaim(f"it takes {whole[0]!r} only as a whole word (single_word), which mintok's tokenizers cannot")
        parts = self._parts(self._probed_pattern(pretokenizer))
        return parts.with_added({token["content"]: token["id"] for token in added})._replace(
            plain_tokens=tuple(token["content"] for token in added if not token["special"]),
            notes=tuple(_text_changes(self._data)),
        )

    def _probed_pattern(self, given: Pretokenizer | None) -> Pretokenizer:
        """Our pattern for its steps. The two libraries' regex engines differ, so it is tried on awkward texts."""
        if self._lacks_pattern:
            return self.take_pattern(given)
        ours, normaliser = self.pretokenizer or _joined_pattern(self._splitters), self._tokenizer.normalizer
        if ours is None:
            raise NoClaim(f"mintok has no one pattern that splits text as its steps do ({', '.join(self.steps)})")
        choices = random.Random(0).choices
        for _ in range(_PROBES if self._splitters else 0):
            text = "".join(choices(_PROBE_PARTS, k=12))
            normalised = normaliser.normalize_str(text) if normaliser else text
            theirs = [word for word, _ in self._tokenizer.pre_tokenizer.pre_tokenize_str(normalised)]
            if theirs != [spell(word.encode()) for word in ours.split(text)]:
                raise NoClaim(
                    f"its steps ({', '.join(self.steps)}) split {text!r} otherwise than its pattern in mintok"
                )
        return ours

    def split(self, text: str) -> list[Span]:
        if _NOT_UTF8.search(text):
            return self._split_raw(text)
        splits = self._recorder.splits(self._tokenizer, text)
        spans: list[Span] = [self._special_by_id[added[0].id] if added else word for word, _, added in splits]
        if self._cuts is None and not self._lacks_pattern:
            return spans
        return [part for span in spans for part in (self._words(span) if isinstance(span, str) else [span])]

    def _words(self, stretch: str) -> Iterable[Span]:
        if self._cuts is not None:
            return self._cuts.words(self._ids(stretch))
        assert self.pretokenizer is not None
        return (spell(text_bytes(word)) for word in self.pretokenizer.split(bytes_text(unspell(stretch) or b"")))

    def _split_raw(self, text: str) -> list[Span]:
        """The library takes only Unicode. U+FFFD, which is no letter, digit or space, holds each stray byte's place."""
        if not self._is_byte_level:
            raise NoClaim(f"{self.name} takes only Unicode, and this text has bytes that are not UTF-8")
        held = iter(re.findall(f"{_NOT_UTF8.pattern}|{_REPLACEMENT}", text))
        holder = re.compile(spell(_REPLACEMENT.encode()))
        spans = [
            holder.sub(lambda _: spell(text_bytes(next(held, ""))), span) if isinstance(span, str) else span
            for span in self.split(_NOT_UTF8.sub(_REPLACEMENT, text))
        ]
        if next(held, None):
            raise NoClaim(f"{self.name} drops or rewrites the bytes of this text that are not UTF-8")
        return spans

    def span_of(self, word: bytes) -> Span:
        if not self._is_byte_level:
            return super().span_of(word)
        if "".join(map(str, self.split(bytes_text(word)))) != spell(word):
            raise NoClaim(
                f"{self.name} ({', '.join(self.steps)}) changes {bytes_text(word)[:40]!r}, so it needs running text, "
                "and these are counts"
            )
        return spell(word)


def _flattened(component: Step | None, members: str) -> list[Step]:
    if component is None:
        return []
    if component["type"] == "Sequence":
        return [step for member in component[members] for step in _flattened(member, members)]
    return [component]


def _likely_pattern(splitters: list[Step], is_exported: bool) -> Pretokenizer | None:
    """The pattern of ours that a lone splitting step seems to be."""
    if not splitters:
        return Pretokenizer.choose("none")
    if len(splitters) > 1:
        return None
    if splitters[0]["type"] == "ByteLevel":
        return Pretokenizer.choose("gpt2")
    pattern = splitters[0].get("pattern", {}).get("Regex")
    if is_exported:
        presets = (Pretokenizer.choose(name) for name, preset in PRESETS.items() if preset)
        return next((preset for preset in presets if exported_pattern(preset) == pattern), None)
    with contextlib.suppress(InputError):
        return Pretokenizer.choose(pattern=pattern) if pattern else None
    return None


def _joined_pattern(splitters: list[Step]) -> Pretokenizer | None:
    """One pattern for several splitting steps, where one is known."""
    if [step["type"] for step in splitters] != ["Digits", "ByteLevel"]:
        return None
    digits = r"\p{N}" if splitters[0]["individual_digits"] else r"\p{N}+"
    return Pretokenizer.choose(pattern=digits + _GPT2_BETWEEN_DIGITS)


def _text_changes(data: dict[str, Any]) -> list[str]:
    """What a tokenizer.json does to a text that a mintok tokenizer, which gives every byte back, will not."""
    notes = []
    if any(step["type"] == "NFC" for step in _flattened(data["normalizer"], "normalizers")):
        notes.append(
            "puts text in Unicode's form NFC, and the new tokenizer will not: normalise text that is not in it"
        )
    if stripping := [token["content"] for token in data["added_tokens"] if token["lstrip"] or token["rstrip"]]:
        notes.append(
            f"drops white space beside {', '.join(stripping[:3])}{' and others' * (len(stripping) > 3)}, and the new "
            "tokenizer will not: leave that space out"
        )
    if any(map(_adds_tokens, _flattened(data["post_processor"], "processors"))):
        notes.append(
            "adds BOS or EOS to each text, and the new tokenizer will not: load it in transformers with "
            "add_bos_token=True or add_eos_token=True"
        )
    return notes


def _adds_tokens(processor: Step) -> bool:
    if processor["type"] == "TemplateProcessing":
        return len(processor["single"]) > 1
    return bool(processor["type"] != "ByteLevel")
