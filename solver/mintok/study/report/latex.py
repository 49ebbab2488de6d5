"""Tables as LaTeX, in which a user's text stays text."""

import re
from collections.abc import Iterable, Sequence

from mintok.display import show_text

_ESCAPES = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    # LaTeX's default font encoding has other signs in the places of these.
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    # At the start of a row, these would be read as arguments of the line break before them.
    "[": "{[}",
    "*": "{*}",
    "␣": r"\textvisiblespace{}",
}
_LIGATURE = re.compile(r"([-,])(?=\1)")


def escape(text: str) -> str:
    return _LIGATURE.sub(r"\1\\/", show_text(text).translate(str.maketrans(_ESCAPES)))


def tabular(comment: str, alignment: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table to \\input, from plain text. `alignment` has an l or an r for each column."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(escape, cells)) + r" \\"

    return "\n".join(
        [
            f"% {show_text(comment)}",
            r"% Needs \usepackage{booktabs}.",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\toprule", line(headings), r"\midrule", *map(line, rows), r"\bottomrule"),
            "\\end{tabular}\n",
        ]
    )
