"""`editcl edit --column` changes nothing but the column that it adds."""

import csv
import io
import json
import sys
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from editcl_hf.data import tables, text_files

pytestmark = pytest.mark.usefixtures("fake_editor")


@pytest.fixture
def edit(editcl):
    """Save a file, edit its column `text`, and return the output file's text. By default the edit is in place."""

    def run(name, content, *argv, output=None):
        Path(name).write_bytes(content.encode())
        done = editcl("edit", "--input", name, "--column", "text", "--output", output or name, *argv)
        assert (done.status, done.err.count("\n")) == (0, 1), done.err
        return Path(output or name).read_bytes().decode()

    return run


def cells(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True))


@pytest.mark.parametrize(("name", "delimiter"), [("a.tsv", "\t"), ("a.csv", ",")])
@pytest.mark.parametrize(
    "rows",
    [
        ["The ferry was late.", "You can call, text, or email us."],
        ["You can call, text, or email us", "Red, white, and blue"],
        ["Write; text; call.", "Or | text | us."],
        ["Tags:", "call,text,email"],
    ],
)
def test_a_single_column_keeps_every_row(edit, name, delimiter, rows):
    saved = edit(name, "".join(f"{row}\n" for row in ["text", *rows]))
    assert cells(saved, delimiter) == [["text", "edited_text"], *([row, row] for row in rows)]


# In each file, <...> is what the edit adds.
SAVED = {
    "title.csv": "Reviews, 2024\r\n\r\nid,text<,edited_text>\r\n1,very old<,old>\r\n",
    "title like the column.csv": "Text,,\nid,text,n<,edited_text>\n1,very old,2<,old>\n",
    "separator.csv": "sep=;\nid;text<;edited_text>\n1;a, very b<;a, b>",
    "bom.csv": "\ufeffid,text<,edited_text>\n1,Zoë<,Zoë>\n",
    "quotes.csv": '"id","text"<,edited_text>\n"007","very old"<,old>\n',
    "bare cr.csv": 'id,text<,edited_text>\n"a\rb","c\rvery d"<,"c\rd">\n',
    "mixed ends.csv": "id,text<,edited_text>\r1,a<,a>\r\n2,b<,b>\n",
    "joined.csv": "id,text<,edited_text>\n1,a<,a>\n\n,<,>\nid,text<,edited_text>\n2,b<,b>\n\n",
    "short row.csv": "text,note<,edited_text>\nvery old<,,old>\n",
    "index.csv": ",text<,edited_text>\n0,text<,text>\n1,b<,b>\n",
    "own formula.csv": "sum,text<,edited_text>\n=A1+1,a<,a>\n",
    "tab in the only column.csv": "text<,edited_text>\na\tb<,a\tb>\n",
    "unquoted.tsv": 'size\ttext<\tedited_text>\n5"\ta "very big" b<\ta "big" b>\n6\t"Go," I said.<\t"Go," I said.>\n',
    "wrapper.json": '{"version":3,"data":[{"text":"very old"<, "edited_text": "old">}],"next":null}',
    "wrapper on a line.json": '{"data": [\n{"text": "a"<, "edited_text": "a">},\n{<"edited_text": "">}\n]}\n',
    "two lists.json": '{"links": [{"to": "}"}], "data": [{"text": "\\"}", "b": {}<, "edited_text": "\\"}">}]}',
    "indented.json": '[\r\n  {\r\n    "text": "a",\r\n    "b": [\r\n      1\r\n    ]<,\r\n'
    '    "edited_text": "a">\r\n  }\r\n]',
    "one record.json": '{"text": "a"<, "edited_text": "a">}',
    "columns.json": '{"id": [1.10, 2], "text": ["very old", null]<, "edited_text": ["old", ""]>}',
    "pandas.json": '{"id":{"0":1},"text":{"0":"very old"}<, "edited_text": {"0": "old"}>}',
    "lines.json": '{"text": "a"<, "edited_text": "a">}\n{"text": "b"<, "edited_text": "b">}\n',
    "numbers.jsonl": '{"n":12345678901234567.89,"e":1E400,"text":"a"<, "edited_text": "a">}\r\n\n'
    '{"half": "\\ud83d", "text": "\\u00e9"<, "edited_text": "é">}',
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_edited_in_place_only_gains_a_column(edit, name):
    parts = SAVED[name].replace(">", "<").split("<")
    assert edit(name, "".join(parts[::2])) == "".join(parts)


def test_what_cannot_precede_a_new_cell_is_dropped(edit):
    assert edit("a.csv", 'id,text\n1,"a"  \n2,b  ,,\n') == 'id,text,edited_text\n1,"a",a\n2,b  ,b  \n'


@pytest.mark.parametrize("output", ["out.json", "out.csv"])
def test_numbers_keep_their_digits_in_another_format(edit, output):
    saved = edit("a.jsonl", '{"n": 12345678901234567.89, "deep": [-1.10], "text": "a"}', output=output)
    assert "12345678901234567.89" in saved and "[-1.10]" in saved


def test_numbers_keep_their_value_in_parquet(editcl):
    Path("a.json").write_text('[{"n": 12345678901234567.89, "x": 0.50, "text": "a"}]')
    editcl("edit", "--input", "a.json", "--column", "text", "--output", "a.parquet")
    expected = {"n": Decimal("12345678901234567.89"), "x": 0.5, "text": "a", "edited_text": "a"}
    assert pq.read_table("a.parquet").to_pylist() == [expected]


def test_parquet_keeps_its_types_and_metadata(editcl):
    table = pa.table({"at": pa.array([1], pa.timestamp("ns")), "text": ["very old"]}, metadata={"from": "us"})
    pq.write_table(table, "a.parquet")
    editcl("edit", "--input", "a.parquet", "--column", "text", "--output", "a.parquet")
    saved = pq.read_table("a.parquet")
    assert saved.equals(table.append_column("edited_text", [["old"]]))
    assert saved.schema.metadata == {b"from": b"us"}


def test_a_bare_cr_stays_in_its_row_in_another_format(edit):
    saved = edit("a.jsonl", '{"id": "a\\rb", "text": "c"}', output="out.csv")
    assert cells(saved) == [["id", "text", "edited_text"], ["a\rb", "c", "c"]]


def test_results_give_way_to_columns_of_the_same_name(edit):
    row = '{"edits": 12345678901234567.89, "iterations": "two", "edited_text": "x", "edits_2": 0, "text": "very old"'
    saved = edit("a.jsonl", row + "}", "--format", "jsonl")
    assert saved.startswith(row + ", ")
    result = json.loads(saved)
    assert (result["edited_text_2"], result["iterations_2"], len(result["edits_3"])) == ("old", 1, 1)


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.tsv", "\t")])
@pytest.mark.parametrize(
    ("text", "written"),
    [
        *((f"see {start}SUM(A1:A9) above", f"'{start}SUM(A1:A9) above") for start in ("=", "+", "-", "@", " =")),
        ("=1+1", "'=1+1"),
        ("see -1+1", "'-1+1"),
        ("see -1.5", "-1.5"),
        ("1 = 1", "1 = 1"),
    ],
)
def test_no_new_cell_is_a_formula(edit, name, delimiter, text, written):
    assert cells(edit(name, f"id{delimiter}text\n1{delimiter}{text}\n"), delimiter)[1] == ["1", text, written]


def test_no_formula_hides_behind_the_quotes_of_an_unquoted_file(edit):
    assert edit("a.tsv", 'text\n"see =A1" I said\n').endswith('\t\'"=A1" I said\n')


def test_text_from_json_becomes_no_formula_and_stays_as_it_is_in_json(edit):
    content = '[{"=name": "@me", "n": -2, "text": "see =A1"}]'
    expected = [["'=name", "n", "text", "edited_text"], ["'@me", "-2", "see =A1", "'=A1"]]
    assert cells(edit("a.json", content, output="out.csv")) == expected
    assert json.loads(edit("a.json", content))[0]["edited_text"] == "=A1"


def test_a_cell_of_many_lines_with_doubled_quotes(edit):
    cell = 'He said ""no""\n' * 20_000
    assert edit("a.csv", f'id,text\n1,"{cell}"\n') == f'id,text,edited_text\n1,"{cell}","{cell}"\n'


@pytest.mark.parametrize(
    ("name", "content", "argv", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b \\ud83d"}\n', "--column text", "a.jsonl, line 3: 'text' holds half"),
        ("a.jsonl", '{"text": "a", "b": "\\ud83d"}', "--column text --output b.csv", "a.jsonl: only JSON can hold"),
        ("a.json", "[" * 100_000, "--column text", "nested too deeply"),
        ("a.csv", "Reviews\nid,body\n1,Hi.\n", "", "'id', 'body'"),
        ("a.jsonl", '{"id": 1, "body": "Hi."}\n', "", "'id', 'body'"),
        ("a.tsv", "body\nYou can call, text, or email us.\n", "--column text", "the columns are 'body'"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_names_its_cause_and_writes_nothing(editcl, name, content, argv, message):
    Path(name).write_text(content)
    done = editcl("edit", "--input", name, "--output", name, *argv.split())
    assert (done.status, done.err.count("\n")) == (1, 1)
    assert message in done.err
    assert [file.read_text() for file in Path().iterdir()] == [content]


@pytest.mark.parametrize("start", [b"text\n", b'{"text": "a"}\n'])
def test_a_huge_line_is_refused_before_it_is_read(editcl, monkeypatch, start):
    monkeypatch.setattr(text_files, "MAX_LINE", 1000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(start + b"a" * 1_000_000)))
    assert "line 2: a line can have at most 1,000 characters" in editcl("edit", "--column", "text").err
    assert sys.stdin.buffer.tell() < 50_000


def test_a_json_file_may_be_one_longer_line(editcl, edit, monkeypatch):
    monkeypatch.setattr(text_files, "MAX_LINE", 10)
    monkeypatch.setattr(tables, "MAX_JSON_LINE", 20)
    assert json.loads(edit("a.json", '[{"text": "a"}]')) == [{"text": "a", "edited_text": "a"}]
    assert "at most 20 characters" in editcl("edit", "--input", "a.json", "--column", "text").err
