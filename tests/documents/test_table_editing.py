import csv
import io
import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from editcl_hf.documents.tables import Column, table_columns


def shout(items):
    return ({"edited_text": item["text"].upper()} for item in items)


def written(path):
    stream = io.BytesIO()
    Column(path, "text").write(stream, shout)
    return stream.getvalue().decode()


TEXTS = st.lists(st.sampled_from([*'aé ,;"\n\r\\{}', "\r\n", "text"]), max_size=6).map("".join)


@settings(max_examples=150)
@given(
    rows=st.lists(st.tuples(st.just("7"), TEXTS, TEXTS).map(list), max_size=4),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_any_csv_gains_one_cell_in_each_row(tmp_path_factory, rows, delimiter, quoting):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([["id", "text", "note"], *rows])
    read = csv.reader(io.StringIO(written(path), newline=""), delimiter=delimiter, strict=True)
    assert list(read) == [["id", "text", "note", "edited_text"], *([*row, row[1].upper()] for row in rows)]


VALUES = st.recursive(TEXTS | st.none(), lambda inner: st.dictionaries(st.sampled_from("a}"), inner), max_leaves=3)


@settings(max_examples=60)
@given(
    records=st.lists(st.fixed_dictionaries({"text": TEXTS, "more": VALUES}), min_size=1, max_size=3),
    about=VALUES,
    indent=st.sampled_from([None, 2, "\t"]),
)
def test_any_json_is_as_if_saved_with_the_new_field(tmp_path_factory, records, about, indent):
    def saved(records):
        return json.dumps({"about": about, "data": records, "end": about}, indent=indent, ensure_ascii=False)

    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_bytes(saved(records).encode())
    assert written(path) == saved([record | {"edited_text": record["text"].upper()} for record in records])


def test_a_late_field_in_a_pipe_is_not_overwritten(monkeypatch):
    content = b'{"text": "a"}\n' * 60 + b'{"text": "a", "edited_text": "mine"}\n'
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    with pytest.raises(ValueError, match="has 'edited_text' already"):
        written("-")


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("id,My text\n1,Hi.\n2,Bye.\n", ["id", "My text"]),
        ('"id";"body"\r\n1;"Hi;\nyou."\r\n', ["id", "body"]),
        ("id\tbody\n1\tHi, you.\n", ["id", "body"]),
        ('{"id": 1, "body": "Hi."}\n{"id": 2}\n', ["id", "body"]),
        ('[\n  {"body": "Hi."}\n]', ["body"]),
        ("However, it rained\nLater, it snowed\n", None),
        ("About 1,000 came.\nSome 2,000 left.\n", None),
        ("\tIt rained\n\tIt snowed\n", None),
        ('{"Hello" is a greeting}\n', None),
        ("", None),
    ],
)
def test_a_table_is_known_by_its_content(tmp_path, monkeypatch, content, columns):
    (tmp_path / "a.txt").write_bytes(content.encode())
    assert table_columns(tmp_path / "a.txt") == columns
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content.encode()))))
    assert table_columns("-") == columns
    assert sys.stdin.buffer.read() == content.encode()
