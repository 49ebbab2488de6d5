"""GPT-2's byte alphabet, in which tokenizer files spell each byte as one visible character."""


def _alphabet() -> str:
    visible = {*range(0x21, 0x7F), *range(0xA1, 0x100)} - {0xAD}
    stand_ins = iter(range(0x100, 0x200))
    return "".join(chr(byte if byte in visible else next(stand_ins)) for byte in range(256))


BYTE_ALPHABET = _alphabet()
SINGLE_BYTES = tuple(bytes([byte]) for byte in range(256))
_BYTE_OF = {character: byte for byte, character in enumerate(BYTE_ALPHABET)}


def spell(token: bytes) -> str:
    return token.decode("latin-1").translate(BYTE_ALPHABET)


def unspell(spelling: str) -> bytes | None:
    """The bytes that `spelling` stands for, or None if it strays outside the alphabet."""
    try:
        return bytes(map(_BYTE_OF.__getitem__, spelling))
    except KeyError:
        return None
