"""Make pride-and-prejudice.json from Debian's r-cran-janeaustenr 1.0.0. It needs no R.

apt-get download r-cran-janeaustenr
dpkg-deb -x r-cran-janeaustenr_*.deb janeaustenr
python data/make_pride_and_prejudice.py janeaustenr
"""

import argparse
import hashlib
import json
import struct
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from mintok.text.pretokenizer import Pretokenizer

SHA256 = "dfc684d4f857fa938268f9ab9c5567b64bd0691251eca959644adeabe6287a4d"
CREDIT = (
    "Pretoken counts of Jane Austen's Pride and Prejudice (1813, public domain), from the vector prideprejudice "
    "of the R package janeaustenr 1.0.0 by Julia Silge (MIT licence)."
)
R_CHARACTER_VECTOR = 16


def stored_objects(database: bytes) -> Iterator[bytes]:
    """An R lazy-load database is a row of entries, each four bytes of length and then a zlib stream."""
    while database:
        unpacker = zlib.decompressobj()
        yield unpacker.decompress(database[4:])
        database = unpacker.unused_data


def lines_of(serialised: bytes) -> list[bytes]:
    """The strings of a character vector in R's XDR serialisation."""
    (version,) = struct.unpack_from(">i", serialised, 2)
    position = 14
    if version == 3:  # This version adds the name of the native encoding.
        position += 4 + struct.unpack_from(">i", serialised, position)[0]
    flags, length = struct.unpack_from(">ii", serialised, position)
    position += 8
    lines = []
    for _ in range(length if flags & 0xFF == R_CHARACTER_VECTOR else 0):
        size = max(struct.unpack_from(">i", serialised, position + 4)[0], 0)
        lines.append(serialised[position + 8 : position + 8 + size])
        position += 8 + size
    return lines


def find_book(package: Path) -> bytes:
    for database in package.rglob("Rdata.rdb"):
        for serialised in stored_objects(database.read_bytes()):
            text = b"".join(line + b"\n" for line in lines_of(serialised))
            if hashlib.sha256(text).hexdigest() == SHA256:
                return text
    raise SystemExit(f"{package} does not hold the text with SHA-256 {SHA256}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("package", type=Path, help="the folder that the package was unpacked into")
    parser.add_argument("--text", type=Path, help="also write the book's text to this file")
    args = parser.parse_args()
    text = find_book(args.package)
    if args.text:
        args.text.write_bytes(text)
    pretokenizer = Pretokenizer.choose("nanochat")
    # Sorted by spelling, so that nothing of the text's order remains.
    counts = dict(sorted(Counter(pretokenizer.split(text.decode())).items()))
    table = {"credit": CREDIT, "sha256": SHA256, "pattern": pretokenizer.pattern, "counts": counts}
    Path(__file__).with_name("pride-and-prejudice.json").write_text(json.dumps(table, indent=0) + "\n")
    print(f"{len(counts):,} distinct pretokens, {sum(counts.values()):,} in all")


if __name__ == "__main__":
    main()
