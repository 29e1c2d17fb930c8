import ast
import io
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import editcl_hf.data
from editcl_hf.data.tables import Table, read_table, write_table


def read(tmp_path, name, content, columns=("source", "target")):
    (tmp_path / name).write_bytes(content.encode())
    table = read_table(tmp_path / name, columns)
    return [tuple(row[table.find(column)] for column in columns) for row in table.rows]


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.csv", 'source,target\n"a, b",NA\nnull,007\n'),
        ("a.CSV", "Source ; TARGET\r\na, b;NA\r\n;\r\n\r\nnull;007"),
        ("a.csv", "sep=;\nsource;target;;\na, b;NA;;\nnull;007;;\n"),
        ("a.csv", 'Source,our archive\n\ntarget, source\nNA, "a, b"  \n007, null\n'),
        ("a.csv", 'source,target\r"a, b",NA\rsource,target\rnull,007\r'),
        ("a.txt", "source\ttarget\na, b\tNA\nnull\t007\n"),
        ("a.jsonl", '{"source": "a, b", "target": "NA"}\n\n{"target": "007", "source": "null"}\n'),
        ("a.json", '{"source": "a, b", "target": "NA"}\n{"source": "null", "target": "007"}\n'),
        ("a.json", '{"data": [{"source": "a, b", "target": "NA"}, {"source": "null", "target": "007"}], "v": 1}'),
        ("a.json", '{"source": ["a, b", "null"], "target": ["NA", "007"]}'),
        ("a.json", '{"source": {"0": "a, b", "1": "null"}, "target": {"0": "NA", "1": "007"}}'),
    ],
)
def test_saved_forms_read_alike(tmp_path, name, content):
    assert read(tmp_path, name, content) == [("a, b", "NA"), ("null", "007")]


def test_tsv_may_quote_or_not(tmp_path):
    content = 'source\ttarget\n"Go," I said.\tGo.\n"Open\tx\nshut"\ty\n"two\nlines"\t"a ""b"""\n"last\tz\n'
    assert read(tmp_path, "a.tsv", content) == [
        ('"Go," I said.', "Go."),
        ('"Open', "x"),
        ('shut"', "y"),
        ("two\nlines", 'a "b"'),
        ('"last', "z"),
    ]


def test_tsv_may_leave_a_quote_open_on_every_line(tmp_path):
    assert read(tmp_path, "a.tsv", "source\ttarget\n" + '5"\t"Go\n' * 200) == [('5"', '"Go')] * 200


def test_a_single_column_keeps_its_commas(tmp_path):
    assert read(tmp_path, "a.csv", 'text\nYes, sir\n"No, sir"\n', ["text"]) == [("Yes, sir",), ("No, sir",)]


def test_a_late_json_field_is_a_column(tmp_path):
    rows = read(tmp_path, "a.jsonl", '{"source": "a"}\n' * 99 + '{"source": "b", "target": "c"}')
    assert rows == [("a", None)] * 99 + [("b", "c")]


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.csv", 'source,target\n"a\nb",c\nd, e,f\n', "a.csv, line 4: 3 cells under a header of 2"),
        ("a.csv", 'source,target\na,b\n"c,d\ne,f\n', "line 3: a quote is not closed"),
        ("a.csv", "source,target,source\n", "line 1: .* 'source' twice"),
        ("a.csv", "Source,SOURCE,target\n", "could be 'Source' or 'SOURCE'"),
        ("a.csv", "source,after\n", "no column 'target'; the columns are 'source', 'after'"),
        ("a.csv", "\n", "the file is empty"),
        ("a.jsonl", '{"source": "a"}\n{"source": }\n', "line 2: not valid JSON"),
        ("a.json", '[{"source": "a"}, "b"]', "row 2: expected an object"),
        ("a.parquet", "source,target\n", "not a Parquet file"),
    ],
)
def test_mistakes_name_their_place_and_cause(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, name, content)


CELLS = st.lists(st.sampled_from(["a", "é", " ", ",", ";", '"', "\n", "\r\n", "\\", "NA"]), max_size=6).map("".join)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".json", ".jsonl", ".parquet"])
@settings(max_examples=40)
@given(rows=st.lists(st.fixed_dictionaries({"id": st.just("007"), "a": CELLS, "b": CELLS}), min_size=1, max_size=4))
def test_what_is_written_reads_back(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.getbasetemp() / f"written{suffix}"
    with path.open("wb") as stream:
        write_table(stream, Table("in.csv", "csv"), ["id", "a", "b"], rows, suffix)
    assert list(read_table(path, ["a"]).rows) == rows


@pytest.mark.parametrize(
    "content, expected",
    [
        (b"id;Text\r\n007; a;\r\n", b"id;Text;new\r\n007; a;x\r\n"),
        (b'{"id": 7, "Text": "a"}\n', b'{"id": 7, "Text": "a", "new": "x"}\n'),
    ],
)
def test_standard_input_is_written_in_its_own_format(monkeypatch, content, expected):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    table, stream = read_table("-", ["text"]), io.BytesIO()
    write_table(stream, table, [*table.columns, "new"], (row | {"new": "x"} for row in table.rows))
    assert stream.getvalue() == expected


def test_reading_files_imports_only_the_standard_library():
    own = {"columns", "delimited", "json_records", "tables", "text_files"}
    for name in ("__init__", *own):
        for node in ast.parse(Path(editcl_hf.data.__file__).with_stem(name).read_text(encoding="utf-8")).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", node.names[0].name)
                assert module.split(".")[0] in {*sys.stdlib_module_names, *own}
