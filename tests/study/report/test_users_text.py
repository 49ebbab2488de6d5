"""A user's text stays text: on the page, in CSV and in LaTeX."""

from mintok.study.report.latex import escape
from mintok.study.report.page import Column, Table
from mintok.study.report.tokens import BYTES_SHOWN, Tokens
from mintok.study.spreadsheet import csv_text


def test_only_text_is_guarded_against_formulas():
    assert csv_text(["a"], [["=1", " +x", "-y", "@z", "'q", "a=b", -1, None]]) == "a\n'=1,' +x,'-y,'@z,''q,a=b,-1,\n"


def test_tokens_for_a_reader():
    word = Tokens([b" \xd8", "اب".encode()[1:], b"\\x41|"])
    assert word.direction == "rtl"
    shown = [[part.shown for part in token] for token in word.parts]
    assert shown == [["␣", r"\xd8"], [r"\xa7", "ب"], ["\\", "x41|"]]
    assert str(word) == r" \xd8|\xa7ب|\\x41\x7c"
    whole_file = Tokens([b"ab"] * 10_000)
    assert whole_file.is_cut_short and len(whole_file.parts) == BYTES_SHOWN // 2


def test_latex_acts_on_nothing_in_a_text():
    assert escape(r"\input{x} 5% $a_b^c$ #1 & ~") == (
        r"\textbackslash{}input\{x\} 5\% \$a\_b\textasciicircum{}c\$ \#1 \& \textasciitilde{}"
    )
    assert escape("--- ,, <|é\n") == r"-\/-\/- ,\/, \textless{}\textbar{}é\textbackslash{}n"


def test_a_latex_table_has_what_the_page_shows():
    columns = (Column("word", "word"), Column("hex"), Column("count", "share (%)", ","))
    rows = [(Tokens([b"[a", b" *"]), "5b", 1234), (Tokens([b"b"]), "62", None), (Tokens([b"c"]), "63", 1)]
    _, latex = Table("words", "Two\nlines", "", columns, rows, most_rows_shown=2).files
    assert latex.name == "words.tex"
    assert latex.content.decode().splitlines() == [
        r"% Two\nlines",
        r"% Needs \usepackage{booktabs}.",
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"word & share (\%) \\",
        r"\midrule",
        r"{[}a\textbar{}\textvisiblespace{}{*} & 1,234 \\",
        r"b &  \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]
