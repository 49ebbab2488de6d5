"""A pattern as people know it, for a BPE's exports: one that Oniguruma and fancy-regex read as `regex` does.

tokenizers 0.2x has the first engine, and tokenizers 1.x and tiktoken the second. What all three read alike stays as it
is written, so a class such as \\p{L} follows each engine's version of Unicode. Any other class is spelt out.
"""

import re

from mintok.formats.byte_pattern import Part, Rewriter, class_range, members_of
from mintok.text.pretokenizer import Pretokenizer

_ESCAPE = r"\\[pP]\{(?:L[ultmo]?|M[nce]?|N[dlo]?|[PSZ])\}|\\[dDsSrnt]|\\[.^$|?*+(){}\[\]\\/-]"
# In a class, the others take [, &&, -- and ~~ for operators on sets.
_MEMBER = r"[^\\\[\]&~^\ud800-\udfff-]"
_READ_ALIKE = re.compile(rf"{_ESCAPE}|[^.\]}}\ud800-\udfff]|\[\^?(?:{_ESCAPE}|{_MEMBER}(?:-{_MEMBER})?)+\]")
# The engines fold cases differently, as in ß and İ, but not those of these letters.
_CONTRACTIONS = ("(?i:'s|'t|'re|'ve|'m|'ll|'d)", "(?i:[sdmt]|ll|ve|re)")


def portable_pattern(pretokenizer: Pretokenizer) -> str | None:
    """Raises NotExportable."""
    if pretokenizer.pattern is None:
        return None
    if pretokenizer.is_preset_pattern:
        # Oniguruma reads {1,3}+ as a repetition of a repetition. It ends an alternative, so it need not be possessive.
        return pretokenizer.pattern.replace("{1,3}+", "{1,3}")
    return _OverCharacters(pretokenizer.pattern).whole()


class _OverCharacters(Rewriter):
    line_feed = r"\n"

    def _item(self, flags: str) -> Part:
        for idiom in _CONTRACTIONS:
            if self._take_text(idiom):
                return Part(idiom, False)
        return super()._item(flags)

    def _one_character(self, atom: str) -> str | None:
        if _READ_ALIKE.fullmatch(atom):
            return atom
        members, spans = members_of(atom, False), ((0, 0xD7FF), (0xE000, 0x10FFFF))
        inside = [(max(low, start), min(high, end)) for start, end in spans for low, high in members]
        listed = "".join(class_range(low, high) for low, high in inside if low <= high)
        return f"[{listed}]" if listed else None
