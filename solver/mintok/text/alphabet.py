"""GPT-2's byte alphabet, in which tokenizer files spell each byte as one visible character."""

_VISIBLE = {*range(0x21, 0x7F), *range(0xA1, 0x100)} - {0xAD}
_STAND_INS = iter(range(0x100, 0x200))
BYTE_ALPHABET = "".join(chr(byte if byte in _VISIBLE else next(_STAND_INS)) for byte in range(256))
_BYTE_OF = {character: byte for byte, character in enumerate(BYTE_ALPHABET)}


def spell(token: bytes) -> str:
    return token.decode("latin-1").translate(BYTE_ALPHABET)


def unspell(spelling: str) -> bytes | None:
    """The bytes that `spelling` stands for, or None if it strays outside the alphabet."""
    try:
        return bytes(map(_BYTE_OF.__getitem__, spelling))
    except KeyError:
        return None
