import codecs
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from editcl_hf import apply_edits
from editcl_hf.documents.formats import edit_file

SRT = """\
1
00:00:01,000 --> 00:00:03,000 X1:40 X2:600
{\\an8}<i>A VERY old café</i>
<font color="very red">was VERY late.</font>

2
00:00:03,500 --> 00:00:05,000
- I am VERY sorry.
- ANN: You are VERY kind.

3
00:00:06,000 --> 00:00:07,000
[a very loud horn]
♪ a very old song ♪
4
00:00:08,000 --> 00:00:09,000
It is VERY far.
"""
VTT = """\
WEBVTT - a very good film

NOTE a very short
and very dull note

STYLE
::cue(very b) { color: red }

a very first cue
00:01.000 --> 00:03.000 align:start line:10%
<v A very old man>Tom &amp; I are VERY <00:02.000><c.loud>late</c>.

00:04.000 --> 00:05.000
\x20
>> It is VERY far.
"""


def srt(*cues):
    timings = (f"00:00:{2 * n:02},000 --> 00:00:{2 * n + 2:02},000" for n in range(len(cues)))
    return "".join(f"{n}\n{timing}\n{cue}\n\n" for n, (timing, cue) in enumerate(zip(timings, cues, strict=True), 1))


def run(editor, text, name="a.srt", **options):
    edited = edit_file(name, editor, data=text.encode(), **options)
    assert apply_edits(text, edited.result["edits"]) == edited.result["edited_text"] == edited.data.decode()
    return edited


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("name", "marked"), [("a.srt", SRT), ("a.vtt", VTT), ("-", SRT), ("-", VTT)])
def test_only_the_words_change(trimmer, name, marked, line_end):
    marked = marked.replace("\n", line_end)
    assert run(trimmer, marked.replace("VERY", "very"), name).data.decode() == marked.replace("VERY ", "")


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "cp1252"),
    ],
)
def test_the_encoding_is_kept(trimmer, mark, encoding):
    edited = edit_file("a.srt", trimmer, data=mark + srt("A very old café’s door.").encode(encoding))
    assert edited.data == mark + srt("A old café’s door.").encode(encoding)
    assert edited.prose == ("A very old café’s door.", "A old café’s door.")


def test_a_sentence_is_read_whole_and_each_speaker_apart(trimmer):
    run(trimmer, srt("We met Dr.", "Lee at\n<i>the dock</i>", "today.\n- Did you", "- No.", "[horn]", "Go on."))
    assert trimmer.texts == ["We met Dr. Lee at the dock today.\nDid you\nNo.\n[horn]\nGo on."]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["The ferry, which", "was late, sank."], ["The ferry", "sank."]),
        (["It sank as it", "happens. We swam."], ["It sank.", "We swam."]),
        (["The ferry sank\nas it happens."], ["The ferry\nsank."]),
        (["<i>However, the</i> ferry sank."], ["<i>The</i> ferry sank."]),
        (["It <b>subse</b>quently sank."], ["It <b>later</b> sank."]),
        (["It sank", "as it happens.", "A very sad day."], ["It sank", "as it happens.", "A sad day."]),
        (["<i>It sank</i>\nas it happens."], ["<i>It sank</i>\nas it happens."]),
        (["It rained."], ["It then rained."]),
    ],
)
def test_words_stay_in_their_cues_and_no_line_is_emptied(trimmer, before, after):
    assert run(trimmer, srt(*before)).data.decode() == srt(*after)


def test_a_limit_holds_for_each_cue_and_leaves_those_that_fit(trimmer):
    cues = ["A very old boat", "sank in a very cold\nand very deep sea.", "Nothing in this one can be cut at all."]
    edited = run(trimmer, srt(*cues), max_chars=32, suggest=True)
    assert edited.data.decode() == srt(cues[0], "sank in a cold\nand very deep sea.", cues[2])
    assert "A very old boat sank in a very cold and very deep sea." in trimmer.texts
    assert not edited.result["fits"]
    assert [(m.line, str(m)) for m in edited.misfits] == [(11, "cue 3 has 38 characters, and room for 32")]
    [suggestion] = edited.result["suggestions"]
    assert "very cold\nand deep sea." in apply_edits(edited.text, [suggestion])


@pytest.mark.parametrize("limit", [{"max_cps": 9}, {"max_cps": 50, "max_chars": 18}, {"max_words": 4}])
def test_tags_and_line_ends_are_not_counted(trimmer, limit):
    edited = run(trimmer, srt("<i>A very old</i>\nboat.", "It is very very far off."), **limit)
    assert edited.data.decode() == srt("<i>A very old</i>\nboat.", "It is far off.")
    assert edited.result["fits"] and not edited.misfits


def test_two_long_cues_lose_a_clause_that_they_share(trimmer):
    edited = run(trimmer, srt("The ferry, which", "was late, sank."), max_chars=12)
    assert edited.data.decode() == srt("The ferry", "sank.")


def test_a_refused_edit_gives_way_to_another(trimmer):
    edited = run(trimmer, srt("<i>We left</i>\nas it happens.\n- A very sad day."), max_chars=34)
    assert edited.data.decode() == srt("<i>We left</i>\nas it happens.\n- A sad day.")


def test_a_cue_that_fits_takes_no_mark_from_its_neighbour(trimmer):
    edited = run(trimmer, srt("It sank", "as it happens. A very sad day."), max_chars=25)
    assert edited.data.decode() == srt("It sank", "as it happens. A sad day.")


def test_captions_without_punctuation_are_cut_into_scenes(trimmer):
    run(trimmer, srt(*["and so we went on a very long way down the road"] * 28), max_chars=44)
    assert len(trimmer.texts) == 28 and max(map(len, trimmer.texts)) < 900


WORDS = st.sampled_from(["very", "boat", "sank.", "We", "ferry, which was late,", "as it happens", "<i>", "</i>"])
LINES = st.tuples(st.sampled_from(["", "- "]), st.lists(WORDS, min_size=1, max_size=5).map(" ".join)).map("".join)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.lists(LINES, min_size=1, max_size=2).map("\n".join), min_size=1, max_size=5), st.integers(0, 40))
def test_the_frame_never_changes(make_trimmer, cues, limit):
    def frame(text):
        return re.findall(r"^\d.*|</?i>|^- |\n", text, re.MULTILINE)

    def size(cue):
        return sum(len(line.strip()) for line in re.sub("</?i>", "", cue).splitlines())

    edited = run(make_trimmer(), srt(*cues), max_chars=limit or None)
    assert frame(edited.data.decode()) == frame(srt(*cues))
    after = [block.split("\n", 2)[2] for block in edited.data.decode().split("\n\n")[:-1]]
    if limit:
        assert all(old == new for old, new in zip(cues, after, strict=True) if size(old) <= limit)
        assert [m.cue for m in edited.misfits] == [str(n) for n, cue in enumerate(after, 1) if size(cue) > limit]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Just some prose.", {}, "found no cue"),
        (srt("Hi.") + "2\n00:00:03,000 -> 00:00:04,000\nBye.\n", {}, "line 6"),
        (srt("Hi."), {"max_cps": 0}, "max_cps must be a number above 0"),
        (srt("Hi."), {"max_chars": 4.5}, "max_chars must be a whole number"),
        (srt("Hi."), {"drop_sentences": True}, "not for subtitles"),
        (srt("Hi."), {"max_cps": 20, "ratio": 0.5}, "cannot go with a ratio"),
        (srt("Hi."), {"protect": (0, 2)}, "protect takes strings"),
    ],
)
def test_bad_input_is_refused(trimmer, text, options, message):
    with pytest.raises(ValueError, match=message):
        run(trimmer, text, **options)


@pytest.mark.parametrize("text", ["", "WEBVTT\n", srt("", "♪")])
def test_a_file_without_words_comes_back(trimmer, text):
    assert run(trimmer, text, max_cps=20).data.decode() == run(trimmer, text).data.decode() == text
