"""Each guard and each mending rule can be switched alone."""

import re
from pathlib import Path

import pytest
from transformers import T5Config

from editcl_hf import EditCLConfig
from editcl_hf.cli.edit_arguments import make_parser
from editcl_hf.cli.editing_options import editing_options
from editcl_hf.imitation.replay import Replay
from editcl_hf.network.vocabulary import Vocabulary
from editcl_hf.text.changes import Change
from editcl_hf.text.permits import permits
from editcl_hf.text.rules import RULES, find_rules
from editcl_hf.text.segments import segments
from editcl_hf.text.switches import ENGLISH, GUARDS, MENDING
from editcl_hf.text.words import split_words


def config(**settings):
    return EditCLConfig.warm(T5Config(), **settings)


def test_every_rule_has_a_switch_and_a_line_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/editing.md").read_text(encoding="utf-8")
    assert GUARDS[: len(RULES)] == tuple(RULES)
    assert ENGLISH < {*GUARDS, *MENDING} <= set(re.findall(r"`(\w+)`", manual))


@pytest.mark.parametrize(
    ("guard", "text", "change"),
    [
        ("negations", "It is not late.", Change(2, 3)),
        ("clashes", "It is, sadly, late.", Change(3, 4)),
        ("doubles", "We saw that then that fell.", Change(3, 4)),
        ("pronouns", "Ana left and wept.", Change(2, 3, ". She")),
        ("new_brackets", "It is late.", Change(2, 3, "(late)")),
        ("new_names", "We saw him.", Change(2, 3, "Ben")),
        ("new_numbers", "We saw some.", Change(2, 3, "40")),
        ("senses", "We often go.", Change(1, 2, "never")),
        ("determiners", "We saw a large number of cats.", Change(3, 6, "many")),
    ],
)
def test_one_guard_alone_forbids_the_edit(guard, text, change):
    words = split_words(text)
    for on, allowed in (({guard}, False), (set(GUARDS) - {guard}, True)):
        assert permits(find_rules(words, guards=on), words, change) == allowed


@pytest.mark.parametrize(
    ("rule", "text", "plain", "mended"),
    [
        ("articles", "It is a very odd one.", "It is a odd one.", "It is an odd one."),
        ("capitals", "Well, it is.", "it is.", "It is."),
        ("capitals", "Deci, știu bine.", "știu bine.", "Știu bine."),
        ("capitals", "Ну, это так.", "это так.", "Это так."),
        ("lower_case", "The cat sat.", "Then The cat sat.", "Then the cat sat."),
        ("full_stops", "We met Acme Inc. there .", "We met Acme Inc. .", "We met Acme Inc."),
    ],
)
def test_one_mending_rule_alone_makes_the_repair(rule, text, plain, mended):
    replay = Replay(text, plain, ignore_case=True)
    assert (replay.output({rule}, False), replay.output(set(MENDING) - {rule}, False)) == (mended, plain)


@pytest.mark.parametrize("symbol", ["μm", "β-blockers", "α"])
def test_a_greek_symbol_gets_no_capital(symbol):
    assert Replay(f"Well, {symbol} matter.", f"{symbol} matter.", True).output(MENDING, False) == f"{symbol} matter."


def test_a_call_adds_to_the_saved_switches_and_a_group_overrules_them():
    saved = config(decoding={"compress": {"switches": {"negations": False, "articles": False}}})
    assert set(GUARDS) - saved.decoding_for(switches={"names": False}).guards_on == {"negations", "names"}
    assert saved.decoding_for(switches={"negations": True}).guards_on == set(GUARDS)
    every = saved.decoding_for(guards=True)
    assert (every.guards_on, set(MENDING) - every.mending_on) == (set(GUARDS), {"articles"})
    assert saved.decoding_for(guards=False, switches={"names": True}).guards_on == {"names"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"switches": {"negation": False}}, "unknown switch 'negation'.*negations"),
        ({"switches": {"names": "off"}}, "'names' must be true or false"),
        ({"switches": "names"}, "switches must be a dict"),
        ({"guards": {"names": False}}, "`switches` takes single rules"),
        ({"language": "German"}, "language must be a code"),
        ({"max_sentences": 0}, "max_sentences must be a whole number"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        config().decoding_for(**settings)


def test_the_command_line_gives_the_same_options():
    argv = ["--off", "guards,articles", "--on", "names", "--on", "lead-ins", "--language", "de", "--max-sentences", "3"]
    options = {name: v for name, v in editing_options(make_parser().parse_args(argv)).items() if v is not None}
    decoding = config().decoding_for(**options)
    assert (decoding.guards_on, decoding.mending_on) == ({"names", "lead_ins"}, {"capitals", "full_stops"})
    assert decoding.max_sentences == 3


@pytest.mark.parametrize(("language", "result"), [("de", "an"), ("en-GB", "a"), (None, "a")])
def test_english_rules_leave_other_languages_alone(language, result):
    decoding = config(language=language).decoding_for()
    replay = Replay("Sie denkt an äh Peter.", "Sie denkt an Peter.", True)
    assert replay.output(decoding.mending_on, False) == f"Sie denkt {result} Peter."
    assert ENGLISH.isdisjoint(decoding.guards_on) == (language == "de")


@pytest.mark.parametrize(
    ("most", "max_tokens", "counts"), [(None, 99, [1] * 6), (3, 99, [3, 2, 1]), (9, 99, [5, 1]), (9, 7, [2, 2, 1, 1])]
)
def test_several_sentences_stay_together_within_a_line_and_the_models_length(tokenizer, most, max_tokens, counts):
    found = segments("Ana left. " * 5 + "\nAna left.", Vocabulary(tokenizer), max_tokens, (), most)
    assert [(len(words), cuts) for words, cuts in found] == [(3 * count, []) for count in counts]


def test_the_bundled_model_obeys_a_switch(editor):
    text = "It was a really odd plan."
    results = (editor(text, switches=switches)["edited_text"] for switches in ({}, {"articles": False}))
    assert list(results) == ["It was an odd plan.", "It was a odd plan."]
