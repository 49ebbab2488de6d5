"""Showing tokens and other people's text on a terminal."""

import re
import unicodedata

_NAMED_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}


def _show_character(character: str) -> str:
    code = ord(character)
    if character.isprintable():
        return character
    if character in _NAMED_ESCAPES:
        return _NAMED_ESCAPES[character]
    if code < 0x80 or 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code & 0xFF:02x}"
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def show_text(text: str) -> str:
    """`text` on one line, with whatever a terminal would act on or hide escaped."""
    return text if text.isprintable() else "".join(map(_show_character, text))


def show_token(token: bytes) -> str:
    r"""Whole characters as they are; partial ones as \xNN; control and invisible ones escaped."""
    text = token.decode("utf-8", "surrogateescape").replace("\\", "\\\\")
    if text and unicodedata.category(text[0]).startswith("M"):
        # A leading combining mark would fuse with whatever is printed before the token.
        return ascii(text[0])[1:-1] + show_text(text[1:])
    return show_text(text)


def without_folders(message: str) -> str:
    """Each absolute path cut down to its last name, for a file that may be handed on. A folder may have spaces."""
    return re.sub(r"(?<![\w.…])/(?:(?![:;] ).)*/", "…/", message)
