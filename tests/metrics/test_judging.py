import pytest
from hypothesis import given
from hypothesis import strategies as st

from editcl_hf.metrics.intervals import wilson
from editcl_hf.metrics.judging import read_answers, tally, unblind
from editcl_hf.metrics.sheets import Entry, dump_key, load_key, make_key, sheet_lines

KEY = [
    Entry("a b c", ["a c", "b"], {"ours": "b", "theirs": "a c"}),
    Entry("d e", [], {"ours": "d e", "theirs": "d e"}),
    Entry("f g", ["h"], {"ours": "f g", "theirs": "h"}),
]
TEXT = st.sampled_from(["a", "b", "a b", "b a", ""])


@given(st.lists(st.tuples(TEXT, TEXT, TEXT, TEXT), min_size=1, max_size=8))
def test_marks_return_to_their_systems_and_the_sheet_does_not_tell_them_apart(rows):
    sources, *outputs = zip(*rows, strict=True)
    key = load_key(dump_key(make_key(sources, dict(zip("xyz", outputs, strict=True)), "seed")))
    swapped = make_key(sources, dict(zip("xyz", outputs[::-1], strict=True)), "seed")
    assert list(sheet_lines(key)) == list(sheet_lines(swapped))

    def judge(text):
        return {"a": "g", "b": "m"}.get(text, "k")

    lines = []
    for line in sheet_lines(key):
        if line.startswith(" "):
            lines[-1] += judge(line.partition(". ")[2])
        else:
            lines.append(line.split()[0] + " ")
    answers = read_answers(lines, key)
    assert not answers.problems
    for judged, texts in zip(unblind([(key, answers)]).values(), outputs, strict=True):
        assert judged == [(s, t, "k" if s == t else judge(t)) for s, t in zip(sources, texts, strict=True)]


def test_a_system_has_no_usual_place():
    key = make_key(["s"] * 100, {"ours": ["a"] * 100, "theirs": ["b"] * 100}, "seed")
    assert 35 < sum(entry.shown[0] == "a" for entry in key) < 65


def test_a_text_cannot_start_a_line_of_the_sheet():
    assert list(sheet_lines(make_key(["a\n1 b"], {"ours": ["a\u2028  2. c"]}, ""))) == ["0 a 1 b", "  1. a   2. c"]


def test_outputs_must_match_the_sources():
    with pytest.raises(ValueError, match="ours has 1 outputs for 2 sources"):
        make_key(["a", "b"], {"ours": ["a"]}, "")


@pytest.mark.parametrize("text", ["", "[]", "[1]", "3", '[{"source": "a", "shown": [], "edits": {"x": "b"}}]'])
def test_what_is_not_a_key_is_refused(text):
    with pytest.raises(ValueError, match="not a sheet's key"):
        load_key(text)


@pytest.mark.parametrize(
    ("text", "problems", "counted"),
    [
        ("2 M\n\n0 k g\n0 kg", [], [0, 1, 2]),
        ("0 kg", ["source 2 has no answer"], [0, 1]),
        ("0 k\n2", ["source 0 has 1 marks for 2 edits", "source 2 has 0 marks for 1 edits"], [1]),
        ("0 kx\n2 k", ["source 0 has a mark that is not one of g, m, k"], [1, 2]),
        ("0 kg\n2 k\n2 m", ["source 2 has answers that differ"], [0, 1]),
        ("0 kg\n1 k\n2 k", ["line 2 does not start with the number of a source on the sheet"], [0, 1, 2]),
    ],
)
def test_answers_that_cannot_be_used_are_named(text, problems, counted):
    answers = read_answers(text.splitlines(), KEY)
    assert (answers.problems, sorted(answers.marks)) == (problems, counted)


def test_faults_are_a_share_of_all_outputs():
    systems = unblind([(KEY, read_answers(["0 gk", "2 m"], KEY))])
    ours, theirs = tally(systems["ours"]), tally(systems["theirs"])
    assert [ours[name] for name in ("sentences", "edit_rate", "faulty")] == pytest.approx([3, 100 / 3, 0])
    names = "length_ratio", "new_words", "bad_english", "misleading", "faulty"
    assert [theirs[name] for name in names] == pytest.approx([7 / 11, 1 / 3, 100 / 3, 100 / 3, 200 / 3])


@pytest.mark.parametrize(("count", "total"), [(0, 20), (1, 29), (12, 300), (81, 263), (7, 7)])
def test_wilson_ends_where_the_score_test_rejects(count, total):
    share, low, high = (value / 100 for value in wilson(count, total))
    assert 0 <= low < high <= 1 and share == pytest.approx(count / total)
    for end in (low, high):
        assert (share - end) ** 2 == pytest.approx(1.959964**2 * end * (1 - end) / total, abs=1e-7)
