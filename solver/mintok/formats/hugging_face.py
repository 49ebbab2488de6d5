"""A tokenizer.json in Hugging Face's tokenizers library: its normalizer, its pre-tokenizer and its added tokens."""

import contextlib
import json
import random
import re
from collections.abc import Iterable

import tokenizers

from mintok.errors import InputError
from mintok.formats import pieces
from mintok.formats.byte_pattern import exported_pattern
from mintok.formats.hugging_face_model import ImportedModel, loading, reveal_dropping
from mintok.formats.imported import ByteLevel, NoClaim, Span
from mintok.formats.keeping import without_model
from mintok.text.alphabet import spell, unspell
from mintok.text.decoding import bytes_text, text_bytes
from mintok.text.foreign import FOREIGN
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from mintok.text.steps import Recorder, Step, flattened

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


class TokenizerJson(ImportedModel):
    def __init__(self, content: str, recorded: Pretokenizer | None = None) -> None:
        """`recorded` is the pattern that a file of mintok's own was exported with."""
        with loading():
            self._tokenizer = tokenizers.Tokenizer.from_str(content)
            # As the library writes it, the file has every default, and the present form of each older one.
            data = json.loads(self._tokenizer.to_str())
            if reveal_dropping(data["model"]):
                self._tokenizer = tokenizers.Tokenizer.from_str(json.dumps(data))
        normalisers = flattened(data["normalizer"])
        splitters = flattened(data["pre_tokenizer"])
        self._content, self._data, self._splitters = content, data, splitters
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
        self._cuts: pieces.WhiteSpaceCuts | None = None

    def complete(self, pretokenizer: Pretokenizer | None, special_tokens: Iterable[str]) -> None:
        if self._has_dropout:
            raise NoClaim(f"no gap can be claimed for {self.name}: it drops merges at random (dropout)")
        if self._lacks_pattern:
            self.take_pattern(pretokenizer)
            self.steps += ("the given pattern",)
        super().complete(pretokenizer, special_tokens)
        own, normaliser = self._tokenizer.pre_tokenizer, self._tokenizer.normalizer
        marks_spaces = normaliser is not None and " " not in normaliser.normalize_str("a b")
        splits_at_spaces = own is not None and len(own.pre_tokenize_str("a▁b▁c" if marks_spaces else "a b c")) > 1
        writes_any_stretch = self._settings["type"] in ("BPE", "Unigram")
        if writes_any_stretch and not (self._is_byte_level or splits_at_spaces or self._has_marks):
            ids = range(max(self._entries, default=-1) + 1)
            self._cuts = pieces.WhiteSpaceCuts([self._token_by_id.get(number, b"") for number in ids])
            self.steps += (pieces.STEP,)
        self._recorder = Recorder.ending(self._tokenizer)

    def byte_level(self, pretokenizer: Pretokenizer | None) -> ByteLevel:
        if not self._is_byte_level:
            return super().byte_level(pretokenizer)
        added = self._data["added_tokens"]
        if self._has_dropout:
            raise NoClaim("it drops merges at random (dropout)")
        parts = self._parts(self._probed_pattern(pretokenizer))
        # The file as it was written, but for the ids that the library gives its added tokens.
        layout = dict.fromkeys(("normalizer", "pre_tokenizer")) | json.loads(self._content) | {"added_tokens": added}
        layout["model"] = {"type": self._settings["type"], **layout["model"], "vocab": {}}
        parts = parts.with_added({token["content"]: token["id"] for token in added})._replace(
            plain_tokens=tuple(token["content"] for token in added if not token["special"]), layout=layout
        )
        return without_model(parts) if self._lacks_pattern else parts  # the new file must hold the given pattern

    def _probed_pattern(self, given: Pretokenizer | None) -> Pretokenizer:
        """Our pattern for its splitting steps. The libraries' regex engines differ, so it is tried on awkward texts."""
        if self._lacks_pattern:
            return self.take_pattern(given)
        ours = self.pretokenizer or _joined_pattern(self._splitters)
        is_spelt_first = any(step["type"] == "ByteLevel" for step in flattened(self._data["normalizer"]))
        choices = random.Random(0).choices
        for _ in range(_PROBES if ours and self._splitters else 0):
            text = "".join(choices(_PROBE_PARTS, k=12))
            theirs = self._tokenizer.pre_tokenizer.pre_tokenize_str(spell(text.encode()) if is_spelt_first else text)
            if ours and [word for word, _ in theirs] != [spell(word.encode()) for word in ours.split(text)]:
                return FOREIGN
        return ours or FOREIGN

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
