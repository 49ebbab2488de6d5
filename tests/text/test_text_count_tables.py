"""Count tables, as people and spreadsheets save them."""

import pytest

from mintok.errors import InputError
from mintok.text.corpus import Corpus

CLEAN = Corpus.from_counts({" the": 1200, "café": 7, "of": 30})


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8", **options):
        (tmp_path / "counts.tsv").write_bytes(content.encode(encoding))
        return Corpus.from_files(tmp_path / "counts.tsv", counts=True, **options)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        " the\t1200\ncafé\t7\nof\t30\n",
        "word\tcount\r\n\r\nof\t30\r\n\t\r\ncafé\t7\r\n the\t1200",
        " the\t1000\ncafé\t7\n the\t200\nof\t30\nunseen\t0\n",
        " the\t1200.0\t\t\ncafé\t 7 \nof\t030\n",
    ],
)
def test_saved_forms_read_as_the_clean_table(read, content, encoding):
    corpus = read(content, encoding)
    assert (corpus.words, corpus.counts, corpus.scope()) == (CLEAN.words, CLEAN.counts, CLEAN.scope())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("the,12\nof,3\n", "line 1.*','"),
        ("the 12\n", "no tab"),
        ("12\tthe\n3\tof\n", "swapped"),
        ("the\t1,200\n", "line 1.*separator"),
        ("the\t1.200\n", "separator"),
        ("of\t3\nthe\t-2\n", "line 2.*sign"),
        ("the\t5E+09\n", "exponent"),
        ("1\tthe\t12\n", "3 columns"),
        ("of\t3\nthe\t\n", "no count"),
        ("\t3\n", "empty"),
        ('"the"\t3\n', "quotation marks"),
        ("the\t3\nof\t2\nTotal\t5\n", "row of totals"),
        ("word\tcount\n", "there is no text"),
        (f"the\t{2**48}\n", r"limit is 2\^48"),
    ],
)
def test_an_ambiguous_or_bad_table_gets_a_message(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_quotation_marks_can_be_words(read):
    assert read('"a"\t3\n"\t0\n').words == (b'"a"',)


def test_what_was_assumed_is_noted(read):
    header, split = read("word\tcount\nNew York\t3\n").notes
    assert "header" in header
    assert "'New York'" in split


def test_special_tokens_split_a_row(read):
    corpus = read("a<s>b\t3\n<s>\t2\n", special_tokens=["<t>", "<s>"])
    assert (corpus.words, corpus.counts, corpus.count_by_special) == ((b"a", b"b"), (3, 3), (0, 5))


@pytest.mark.parametrize("counts", [{"a": -1}, {"a": 1.5}, {"a": True}, {"": 1}, {3: 1}])
def test_bad_counts_from_python(counts):
    with pytest.raises(InputError, match="must be"):
        Corpus.from_counts(counts)
