"""Files of marked sentences and word lists, as people save them."""

import json

import pytest

from editcl_hf.data import load_data
from editcl_hf.data.marked import read_marked, read_word_list
from editcl_hf.imitation.marks_corpus import listed_swaps
from editcl_hf.text.marks import allows, read_marks
from editcl_hf.text.phrasebook import Tally

ONE, TWO = "The café was [really] {large|big}, we found.", '"We won," Ana said [after the game].'
TWO_QUOTED = '"' + TWO.replace('"', '""') + '"'
VERDICT = {"start": 6, "end": 10, "text": "", "safe": True}


@pytest.fixture
def file(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lines.txt", f"{ONE}\r\n\r\n{TWO}\t\r\n"),
        ("ids.tsv", f"1\t{ONE}\t\n2\t{TWO}\t\n"),
        ("genres.tsv", f"\tnews\t{ONE}\n2\t\t{TWO}\t\n"),
        ("quoted.tsv", f'"1"\t"{ONE}"\n"2"\t{TWO_QUOTED}\n'),
        ("some quoted.tsv", f"1\t{ONE}\n2\t{TWO_QUOTED}\n"),
        ("header.tsv", f"Our style\n\nMarked\tnote\n{ONE}\ta\n{TWO_QUOTED}\tb\n"),
        ("header.csv", f'id;marked\n1;"{ONE}"\n2;{TWO_QUOTED}\n'),
        ("rows.jsonl", json.dumps({"marked": ONE}) + "\n" + json.dumps({"marked": [TWO]})),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_every_form_gives_the_same_rows(file, name, text, encoding):
    assert list(read_marked(file(name, text, encoding), "train")) == [
        {"source": "The café was really large, we found.", "marked": [ONE], "verdicts": []},
        {"source": '"We won," Ana said after the game.', "marked": [TWO], "verdicts": []},
    ]


def test_a_sentence_keeps_its_own_quotes_its_escaped_signs_and_all_its_markings(file):
    rows = read_marked(
        file("a.tsv", '1\tx\t"It is [very] late."\t"It is <very> late."\n2\tx\tIs a \\< b\\[0\\]?\n'), "dev"
    )
    assert [(row["source"], len(row["marked"])) for row in rows] == [('"It is very late."', 2), ("Is a < b[0]?", 1)]


def test_verdicts_come_from_json_or_from_a_cell(file):
    row = {"source": "It is very late.", "verdicts": [VERDICT | {"start": 6.0, "score": 0.9}]}
    cell = json.dumps(row["verdicts"]).replace('"', '""')
    for path in (file("a.jsonl", json.dumps(row)), file("a.csv", f'source,verdicts\nIt is very late.,"{cell}"\n')):
        assert load_data(f"marked:{path}", "train").to_list() == [row | {"marked": [], "verdicts": [VERDICT]}]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "Fine.\nIt is [late.", r"a.txt, line 2: a '\[' is never closed"),
        ("a.txt", "Is a | b?", r"line 1: the '\|' at character 6 is not part of a mark"),
        ("a.tsv", f"Our style\n1\t{ONE}", "line 1: it has fewer tabs"),
        ("a.tsv", f"1;news;{ONE}\n2;web;{TWO}", "not parted by tabs"),
        ("a.tsv", f"1\tnews\t{ONE}\t{TWO}", "line 1: without its marks, the sentence is not the same"),
        ("a.csv", "id,text\n1,Fine.", "no column 'marked'; the columns are 'id', 'text'"),
        ("a.jsonl", json.dumps({"source": "Short.", "verdicts": [VERDICT]}), "1: verdicts must be"),
        (
            "a.jsonl",
            json.dumps({"source": "It is very late.", "verdicts": [VERDICT | {"safe": "no"}]}),
            "true or false",
        ),
        ("a.txt", "", "the file is empty"),
    ],
)
def test_a_mistake_is_named_with_its_line(file, name, text, message):
    with pytest.raises(ValueError, match=message):
        load_data(f"marked:{file(name, text)}", "train")


def test_a_folder_has_a_file_for_each_split_and_terms_go_to_the_card(file, tmp_path):
    file("train.txt", ONE), file("valid.tsv", f"1\t{TWO}")
    dev = load_data({"path": f"marked:{tmp_path}", "terms": "Our guide: CC0"}, "dev")
    assert (dev[0]["marked"], dev.info.license) == ([TWO], "Our guide: CC0")


def test_drawn_pairs_keep_to_the_marks_and_are_the_same_each_time(file):
    lines = [f"It is [very] {{large|big}}< in room {n}>." for n in range(30)]
    spec = f"marked_pairs:{file('a.txt', chr(10).join(lines))}"
    pairs, marks = load_data(spec, "train").to_list(), dict(map(read_marks, lines))
    assert pairs == load_data(spec, "train").to_list()
    assert all(allows(pair["source"], marks[pair["source"]], pair["target"]) for pair in pairs)
    assert {pair["mode"] for pair in pairs} == {"compress", "headline", "simplify"}
    assert all("room" in pair["target"] for pair in pairs if pair["mode"] == "simplify")


@pytest.mark.parametrize(
    "text", ["utilise\tuse\r\n\r\nnaïve\tsimple\tgreen\t", '"utilise"\t"use"\n"naïve"\t"simple"\t"green"']
)
def test_a_word_list(file, text):
    swaps = [("utilise", "use"), ("naïve", "simple"), ("naïve", "green")]
    assert read_word_list(file("a.tsv", text)) == [(*swap, Tally(listed=1)) for swap in swaps]


def test_a_word_list_can_rate_a_swap_and_count_its_verdicts(file):
    text = "utilise\tuse\trating=9\tsafe = 4\tunsafe=1\n"
    assert read_word_list(file("a.tsv", text)) == [("utilise", "use", Tally(safe=4, unsafe=1, rating=9))]
    with pytest.raises(ValueError, match="line 1: a rating is from 1 to 10, not 90"):
        read_word_list(file("a.tsv", "utilise\tuse\trating=90\n"))


@pytest.mark.parametrize(("text", "message"), [("a\tb\nc,d", "line 2: expected"), ("\ta\tb", "line 1"), ("", "empty")])
def test_a_bad_word_list(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_word_list(file("a.tsv", text))


def test_entries_that_are_no_swap_are_counted(file, caplog):
    assert listed_swaps(str(file("a.tsv", "prior to\tbefore\nin order to\tto\n"))).keys() == {("prior to", "before")}
    assert "Skipping 1 entries" in caplog.text and "'in order to' to 'to'" in caplog.text
