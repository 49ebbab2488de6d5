"""Documents from files of records and from iterators, as the solver and the checker read them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import sys

import pyarrow
import pyarrow.ipc
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import zstd

from languages import LANGUAGES
from mintok.errors import InputError
from mintok.text.columns import column_texts
from mintok.text.corpus import Corpus
from mintok.text.decoding import Reading
from mintok.text.records import RECORD_READERS
from mintok_check.text import recount

DOCUMENTS = [*LANGUAGES.values(), "ab", "ab", "\ufeffmarked\r\nlines\rand\u2028\x85more <s> ", ""]
RECORDS = [{"id": number, "text": text} for number, text in enumerate(DOCUMENTS)]
CLEAN = Corpus.from_iterator(iter(DOCUMENTS), special_tokens=["<s>"])


def jsonl(texts=DOCUMENTS, field="text", end="\n", **options):
    return "".join(json.dumps({"id": number, field: text}, **options) + end for number, text in enumerate(texts))


def parquet(texts=DOCUMENTS, kind=None, field="text", **options):
    table = pyarrow.table({"id": range(len(texts)), field: pyarrow.array(texts, kind)})
    pyarrow.parquet.write_table(table, content := io.BytesIO(), **options)
    return content.getvalue()


def arrow(new_writer, **options):
    records, content = pyarrow.Table.from_pylist(RECORDS), io.BytesIO()
    with new_writer(content, records.schema, options=pyarrow.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(records, max_chunksize=3)
    return content.getvalue()


def table(**options):
    writer = csv.DictWriter(content := io.StringIO(), ["id", "text"], **options)
    writer.writeheader()
    writer.writerows(RECORDS)
    return content.getvalue()


def summary(corpus):
    return dict(zip(corpus.words, corpus.counts, strict=True)), corpus.special_count, corpus.input_sha256


SAVED_AS = {
    "escaped.jsonl": jsonl().encode(),
    "unescaped.ndjson": jsonl(ensure_ascii=False).encode(),
    "no last newline.jsonl": jsonl().strip().encode(),
    "windows.JSONL": jsonl(end="\r\n\r\n").encode("utf-8-sig"),
    "powershell.jsonl": jsonl(end="\r\n", ensure_ascii=False).encode("utf-16"),
    "joined.jsonl": jsonl(DOCUMENTS[:2]).encode("utf-8-sig") + jsonl(DOCUMENTS[2:]).encode("utf-8-sig"),
    "nulls and another order.jsonl": jsonl([None, *DOCUMENTS[::-1]], end=" \n\t\n").encode(),
    "bare tabs.jsonl": jsonl().replace("\\t", "\t").encode(),
    "a.jsonl.gz": gzip.compress(jsonl().encode()),
    "a.jsonl.zst": zstd.compress(jsonl().encode()),
    "a.jsonl.xz": lzma.compress(jsonl().encode()),
    "a.jsonl.bz2": bz2.compress(jsonl().encode()),
    "a.parquet": parquet([*DOCUMENTS, None], row_group_size=2, compression="zstd"),
    "large.snappy.parquet": parquet(kind=pyarrow.large_string()),
    "polars.parquet": parquet(kind=pyarrow.string_view()),
    "binary.parquet": parquet(kind=pyarrow.binary()),
    "categories.parquet": parquet(kind=pyarrow.dictionary(pyarrow.int32(), pyarrow.string())),
    "a.parquet.gz": gzip.compress(parquet()),
    "a.pq": parquet(),
    "a.feather": arrow(pyarrow.ipc.new_file, compression="lz4"),
    "datasets.arrow": arrow(pyarrow.ipc.new_stream),
    "a.arrow.zst": zstd.compress(arrow(pyarrow.ipc.new_file)),
    "list.json": json.dumps(RECORDS).encode(),
    "indented.json.gz": gzip.compress(json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("utf-8-sig")),
    "excel.csv": table().encode("utf-8-sig"),
    "all quoted.CSV": table(quoting=csv.QUOTE_ALL, lineterminator="\n").encode() + b",\n\n",
    "unicode text.tsv": table(delimiter="\t").encode("utf-16"),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_saved_form_gives_the_same_corpus(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED_AS[name])
    corpus = Corpus.from_files(tmp_path, field="text", special_tokens=["<s>"])
    assert (summary(corpus), corpus.scope()) == (summary(CLEAN), CLEAN.scope())
    assert all(re.match(r"1 of \d records of .* have no text in 'text'", note) for note in corpus.notes)
    assert recount([str(tmp_path)], corpus.scope()) == summary(CLEAN)


@pytest.mark.parametrize("options", [{}, {"raw": True}, {"pretokenizer": "none"}, {"pattern": r"\w+$|^."}])
def test_a_document_is_read_as_a_file_is(tmp_path, options):
    for number, text in enumerate(DOCUMENTS):
        (tmp_path / f"{number}.txt").write_bytes(text.encode())
    files, streamed = Corpus.from_files(tmp_path, **options), Corpus.from_iterator(DOCUMENTS, **options)
    assert (files.words, files.counts, files.characters) == (streamed.words, streamed.counts, streamed.characters)
    assert Corpus.from_iterator(map(str.encode, DOCUMENTS), **options) == streamed
    assert recount([str(tmp_path)], streamed.scope()) == summary(streamed)


@pytest.mark.parametrize(("format", "content"), [("jsonl", jsonl(field="body").encode()), ("parquet", None)])
def test_records_on_standard_input(monkeypatch, format, content):
    content = content or parquet(field="body")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    corpus = Corpus.from_files("-", format=format, field="body", special_tokens=["<s>"])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert summary(corpus) == recount(["-"], corpus.scope()) == summary(CLEAN)


REFUSED = {
    "jsonl, line 3 .record 2. has no field 'text'. Its fields are 'id', 'body'": '{"text":"a"}\n\n{"id":1,"body":""}',
    "record 1. has a list in the field 'text', not text. Its fields are 'text'": '{"text": ["a"]}',
    "has a number in the field": '{"text": NaN}',
    "line 2 .record 2. is not valid JSON": '{"text": "a"}\n{"text": "cut of',
    "line 1 .*one whole object on each line": '{\n "text": "a"\n}',
    "is a list. JSONL has one object": '[{"text": "a"}]',
    "is a string": '"text"',
    "is null": "null",
    "not valid JSON .too large": "[" * 100_000,
    r"a\.jsonl, line 1 holds the lone surrogate": r'{"text": "\udc80"}',
    "there is no text": '{"text": null}',
    r"a\.parquet, record 1 has no field 'text'. Its fields are 'id', 'body'": parquet(field="body"),
    "has int64 in the field 'text', not text": parquet([1]),
    "record 2 is not valid UTF-8": parquet([b"a", b"\xff"]),
    "not a Parquet file, or is damaged": parquet()[:-9],
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_record_is_named(tmp_path, message):
    content = REFUSED[message]
    path = tmp_path / ("a.jsonl" if isinstance(content, str) else "a.parquet")
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError, match=message):
        Corpus.from_files(path)


@pytest.mark.parametrize("texts", ["one text", 3, [{"text": "a"}], [["a", "batch"]], {"text": ["a"]}])
def test_what_is_no_iterable_of_documents(texts):
    with pytest.raises(InputError, match="texts must"):
        Corpus.from_iterator(texts)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '[{"text": "a"}', "not a JSON list of records"),
        ("a.json", '[{"text": "a"},]', "not a JSON list of records"),
        ("a.json", '[{"text": "a"}] [{"text": "b"}]', "Expecting the end"),
        ("a.json", '{"name": "a package"}', 'format="text"'),
        ("a.json", '["a"]', "record 1 is a string"),
        ("a.json", r'[{"text": "a"}, {"text": "\ud83d"}]', "record 2 holds the lone surrogate"),
        ("a.csv", "id;text\n1;a\n", "Its fields are 'id;text'.* with commas between them"),
        ("a.csv", "id,text\n1,a, b\n", "line 2: the header has 2 cells, and this row 3"),
        ("a.csv", "id,text\n1,a\nb\n", "line 3: the header has 2 cells, and this row 1"),
        ("a.csv", 'id,text\n1,"cut off', "must be quoted"),
        ("a.csv", "text,text\na,b", "several fields named 'text'"),
        ("a.tsv", 'text\n"So," she said\n', "line 2.*must be quoted"),
        ("a.arrow", "plain text", "not an Arrow file"),
    ],
)
def test_a_bad_list_or_table_is_never_read_in_part(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        Corpus.from_files(tmp_path / name, field="text")


@given(st.lists(st.none() | st.text(), max_size=5), st.sampled_from([None, 1]), st.integers(1, 50))
def test_a_json_list_is_the_same_in_chunks_of_any_size(texts, indent, size):
    content = json.dumps([{"id": 10, "text": text} for text in texts], indent=indent)
    chunks = [content[first : first + size] for first in range(0, len(content), size)]
    read, _ = RECORD_READERS["json"]
    assert [text for _, text in read(["", *chunks, ""], "text", "a.json")] == texts


def test_jsonl_under_another_name_needs_its_format(tmp_path):
    (tmp_path / "c4.json.gz").write_bytes(SAVED_AS["a.jsonl.gz"])
    with pytest.raises(InputError, match='`format="jsonl"`'):
        Corpus.from_files(tmp_path)
    assert Corpus.from_files(tmp_path, format="text").notes == ()
    assert summary(Corpus.from_files(tmp_path, format="jsonl", special_tokens=["<s>"])) == summary(CLEAN)


def test_null_texts_are_counted(tmp_path):
    (tmp_path / "a.jsonl").write_text(jsonl([None, None, "x"]))
    (note,) = Corpus.from_files(tmp_path).notes
    assert note.startswith("2 of 3 records")


def test_a_repeated_text_is_decoded_a_few_rows_at_a_time(tmp_path):
    (tmp_path / "a.parquet").write_bytes(parquet(["word " * 20_000] * 1000))
    texts = column_texts(str(tmp_path / "a.parquet"), "parquet", Reading(), bool)
    before = pyarrow.total_allocated_bytes()
    assert next(texts) == (1, "word " * 20_000) and pyarrow.total_allocated_bytes() - before < 10**7


def test_a_scope_without_a_format_reads_jsonl_as_plain_text(tmp_path):
    (tmp_path / "a.jsonl").write_text(jsonl())
    plain = Corpus.from_text(jsonl())
    assert plain.scope()["reading"] == {"encoding": None, "raw": False, "counts": False}
    assert Corpus.from_files(tmp_path, format="text").scope() == plain.scope()
    assert recount([str(tmp_path)], plain.scope()) == summary(plain)
