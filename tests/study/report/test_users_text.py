"""A user's text stays text: on the page, in CSV and in LaTeX."""

import csv
import io
import re

from hypothesis import given
from hypothesis import strategies as st

from mintok.display import show_token
from mintok.study.report.tokens import BYTES_SHOWN, Tokens
from mintok.tables import Column, Table, csv_text, latex_escape, unguarded

TEXTS = st.text(st.sampled_from("=+-@' \t\n\",\\{}$&#^_%~") | st.characters(codec="utf-8"))


def test_only_text_is_guarded_against_formulas():
    assert csv_text(["a"], [["=1", " +x", "-y", "@z", "'q", "a=b", -1, None]]) == "a\n'=1,' +x,'-y,'@z,''q,a=b,-1,\n"


@given(st.lists(TEXTS, min_size=2, max_size=2))
def test_any_text_comes_back_from_a_csv_and_is_no_formula_there(texts):
    _, fields = csv.reader(io.StringIO(csv_text(["a", "b"], [texts]), newline=""))
    assert list(map(unguarded, fields)) == texts and not any(re.match(r"\s*[=+@-]", field) for field in fields)


@given(st.binary() | TEXTS.map(str.encode))
def test_a_token_is_shown_in_printable_characters_that_give_it_back(token):
    def meant(escape):
        character = escape[0].decode("unicode_escape")
        return bytes([ord(character)]) if escape[0].startswith(rb"\x") else character.encode()

    shown = show_token(token)
    assert shown.isprintable() and re.sub(rb"\\(x..|u....|U.{8}|.)", meant, shown.encode()) == token


@given(TEXTS)
def test_latex_finds_no_command_or_active_sign_but_the_escapes(text):
    escapes = r"\\text[a-z]+\{\}|\\texttt\{\\char34\}|\\[#$%&_{}/]|\{[\[*]\}"
    assert not re.search(r"[\\{}$&#^_%~\n]", re.sub(escapes, "", latex_escape(text)))


def test_tokens_for_a_reader():
    word = Tokens([b" \xd8", "اب".encode()[1:], b"\\x41|"])
    assert word.direction == "rtl"
    shown = [[shown for _, shown in token] for token in word.parts]
    assert shown == [["␣", r"\xd8"], [r"\xa7", "ب"], ["\\", "x41|"]]
    assert str(word) == r" \xd8|\xa7ب|\\x41\x7c"
    whole_file = Tokens([b"ab"] * 10_000)
    assert whole_file.is_cut_short and len(whole_file.parts) == BYTES_SHOWN // 2


def test_latex_acts_on_nothing_in_a_text():
    assert latex_escape(r"\input{x} 5% $a_b^c$ #1 & ~") == (
        r"\textbackslash{}input\{x\} 5\% \$a\_b\textasciicircum{}c\$ \#1 \& \textasciitilde{}"
    )
    assert latex_escape("--- ,, <|é\n") == r"-\/-\/- ,\/, \textless{}\textbar{}é\textbackslash{}n"


def test_a_latex_table_has_what_the_page_shows():
    columns = ("word", "hex", Column("count", "share (%)"))
    rows = [(Tokens([b"[a", b" *"]), "5b", 1234), (Tokens([b"b"]), "62", None), (Tokens([b"c"]), "63", 1)]
    latex = Table("words", "Two\nlines", "", columns, rows, most_rows_shown=2).files["words.tex"]
    assert latex.decode().splitlines() == [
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


def test_a_table_keeps_text_as_text_on_a_terminal_and_in_a_notebook():
    table = Table("sources", "<i>", "$x$", ("name", "hex", "tokens"), [("<b>\x1b", "3c", 1234), ("b", "62", None)])
    assert str(table).splitlines() == ["<i>", "", "name     tokens", r"<b>\x1b   1,234", "b", "", "$x$"]
    assert not re.search("<[bi]>|\x1b", table._repr_html_()) and "mathjax_ignore" in table._repr_html_()
