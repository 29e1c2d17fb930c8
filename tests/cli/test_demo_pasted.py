import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from editcl_hf.cli.demo.pasted import find_phrases, foreign, unwrap

PARAGRAPH = (
    "The committee, which had already met several times in New York, finally decided on Tuesday to postpone the"
    " well-known vote. Many residents were unhappy with it. The council will hold a meeting in June."
)


@pytest.mark.parametrize("indent", ["", "    ", "> "])
def test_a_paragraph_wrapped_at_any_width_is_one_line_again(indent):
    for width in range(30, 200):
        wrapped = textwrap.fill(PARAGRAPH, width, initial_indent=indent, subsequent_indent=indent)
        if all(line.endswith(".") for line in wrapped.splitlines()):
            continue  # Nothing shows that these were wrapped.
        assert unwrap(f"{wrapped}\n\n{wrapped}\n") == f"{indent}{PARAGRAPH}\n\n{indent}{PARAGRAPH}\n"


@pytest.mark.parametrize(
    "text",
    [
        "The first paragraph is on one line.\nThe second paragraph is on another.",
        "Dear Ann,\nThank you for the letter that you sent last week.\nBest wishes,\nBob",
        "Annual report\nThe company grew quickly in the last year.",
        "eggs\nmilk\nbread",
        "Council postpones the vote on housing\nStorm closes the harbour for a week",
        "You will need all of the things that are in\n- a box of nails\n- a hammer",
        "# A heading that is as long as the next line\nand some text that comes straight after it.",
        "```\nfor each of the items in the list of\nthings, print it.\n```",
    ],
)
def test_a_line_that_stands_alone_keeps_its_break(text):
    assert unwrap(text) == text


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("The cat sat on\nthe mat.", "The cat sat on the mat."),
        ("The bridge was\nsubsequently widened and it now carries cars.", None),
        ("- The first item runs on to\n  a second line.\n- Two.", "- The first item runs on to a second line.\n- Two."),
    ],
)
def test_a_sentence_that_runs_on_is_joined(text, wanted):
    assert unwrap(text) == (wanted or text.replace("\n", " "))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"\n\n \t\f\xa0.-#>|", "the ", "Some longer words here", "```", "1. "])).map("".join))
def test_unwrapping_loses_only_spaces_and_the_marks_of_quotations(text):
    assert "".join(unwrap(text).replace(">", "").split()) == "".join(text.replace(">", "").split())


@pytest.mark.parametrize(
    ("written", "typed"),
    [("Don’t Go", "don't  go"), ("don't\ngo", "DON’T GO"), ("Straße", "STRASSE"), ("cafe\u0301", "Café"),
     ("1–2", "1-2"), ("co\xadop", "coop"), ("a+(b)", "a+(b)")],
)  # fmt: skip
def test_a_phrase_is_found_however_it_is_typed(written, typed):
    assert find_phrases(f"ß: {written}.", [typed, "nowhere"]) == ([(3, 3 + len(written))], ["nowhere"])


@pytest.mark.parametrize(
    "text",
    [
        "Le comité, qui s'était déjà réuni plusieurs fois, a décidé de reporter le vote.",
        "Der Ausschuss hat am Dienstag beschlossen, die Abstimmung zu verschieben.",
        "El comité decidió finalmente aplazar la votación hasta el martes.",
        "Il comitato ha deciso di rinviare il voto a martedì.",
        "De commissie heeft dinsdag besloten de stemming uit te stellen.",
        "Комитет решил отложить голосование.",
        "委员会决定推迟投票。",
    ],
)
def test_other_languages_are_foreign(text):
    assert foreign(text)


@pytest.mark.parametrize(
    "text",
    [PARAGRAPH, PARAGRAPH.upper(), "Run kubectl on the etcd and nginx pods.", "Zoë Saldaña met Nguyễn Phú Trọng.",
     "The colour of the neighbour's tyre.", "See https://www.xkcd.org/faq/idx.html now", "12 + 30", "Hi"],
)  # fmt: skip
def test_english_with_names_and_jargon_is_not(text):
    assert not foreign(text)
