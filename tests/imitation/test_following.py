"""A mode's decoding follows its pairs, and the model does what it was last taught."""

import pytest
from datasets import Dataset
from transformers import T5Config

from editcl_hf import EditCLCollator, EditCLConfig
from editcl_hf.imitation.corpus import declare_controls
from editcl_hf.imitation.following import describe_switches, follow_data
from editcl_hf.imitation.replay import Replay
from editcl_hf.text.decoding import SCORED_MODES
from editcl_hf.text.switches import GUARDS, MENDING

PLAIN = ("It is a very good day for the cat.", "It is a good day for the cat.")
SLIP = ("Who is it no wait what is the name of it?", "What is the name of it?")
GERMAN = ("Sie denkt an äh Peter, der heute nicht kommen kann.", "Sie denkt an Peter, der heute nicht kommen kann.")


def taught(pairs, config=None, mode=None):
    config = config or EditCLConfig.warm(T5Config())
    data = Dataset.from_list([{"source": source, "target": target, "mode": mode} for source, target in pairs])
    declare_controls(config, data, ())
    follow_data(config, data)
    return EditCLConfig.from_dict(config.to_dict())


def off(config, mode=None):
    decoding = config.decoding_for(mode)
    return {*GUARDS, *MENDING} - decoding.guards_on - decoding.mending_on


def with_a_scorer():
    tokens = [f"mode={mode}" for mode in SCORED_MODES]
    return EditCLConfig.warm(T5Config(), control_tokens=tokens, decoding=SCORED_MODES, scorer={"layers": [1]})


@pytest.mark.parametrize(
    ("text", "target", "broken"),
    [
        (*PLAIN, set()),
        (*SLIP, {"negations"}),
        ("We saw Bank of England staff.", "We saw Bank staff.", {"names"}),
        ("It rained. We left.", "We left.", {"sentences"}),
        ("Ana left and wept.", "Ana left. She wept.", {"pronouns"}),
        ("We saw cats.", "We saw 40 cats.", {"new_numbers", "risky_tokens"}),
        ("We saw students.", "We saw student.", {"half_words"}),
        ("It is, sadly, late.", "It is,, late.", {"clashes", "doubles"}),
    ],
)
def test_the_guards_that_an_edit_breaks(text, target, broken):
    assert Replay(text, target, True).broken(set(GUARDS)) == broken


def test_a_guard_goes_off_for_a_habit_and_not_for_a_slip(caplog):
    assert off(taught([PLAIN] * 49 + [SLIP])) == set()
    config = taught([PLAIN] * 45 + [SLIP] * 5)
    (sentence,) = describe_switches(config)
    assert off(config) == {"negations"} and "negations (10.0%)" in sentence and sentence in caplog.text


def test_rare_faults_count_together():
    rare = [SLIP, ("It rained. We left.", "We left."), ("We saw the Bank of England.", "We saw the Bank.")]
    assert len(off(taught([PLAIN] * 47 + rare))) == 2


def test_a_mending_rule_goes_off_only_if_it_does_more_harm_than_good():
    lower, upper = ("Well, it is the end.", "it is the end."), ("Well, it is the end.", "It is the end.")
    assert off(taught([lower] * 8 + [upper] * 4)) == {"capitals"}
    assert off(taught([lower] * 4 + [upper] * 8)) == set()


def test_the_users_switches_stay_and_trainings_own_are_decided_afresh():
    mine = {"compress": {"switches": {"negations": True, "code": False}}}
    assert off(taught([SLIP] * 5, EditCLConfig.warm(T5Config(), decoding=mine))) == {"code"}
    first = taught([SLIP] * 5)
    first.decoding["compress"]["switches"]["code"] = False
    assert off(taught([PLAIN] * 5, first)) == {"code"}


def test_spacing_and_sentences_follow_the_pairs():
    text, target = "It is ( very odd ) but true .", "It is ( odd ) , but true ."
    decoding = taught([(text, target)] * 5).decoding_for()
    assert Replay(text, target, True).output(decoding.mending_on, decoding.spaced_marks) == target
    assert decoding.max_sentences is None
    long = taught([("It is here. It is very new. It is good.", "It is here. It is new. It is good.")] * 5)
    assert (long.decoding_for().max_sentences, long.decoding_for().spaced_marks) == (3, False)


def test_a_capital_that_mending_cannot_give_is_written(tokenizer):
    collator = EditCLCollator(tokenizer, EditCLConfig.warm(T5Config()))
    mended = collator.pair({"source": "Really, the ferry left.", "target": "The ferry left."})
    written = collator.pair({"source": "the ferry left ana.", "target": "The ferry left Ana."})
    assert [slot.origin for slot in mended.target] == [3, 4, 5, 6]
    assert [slot.origin for slot in written.target] == [0, 2, 3, 0, 5]


def test_the_language_is_found_and_earlier_modes_keep_theirs():
    config = taught([GERMAN] * 5, with_a_scorer())
    assert config.language == "de" and "articles" in off(config) and off(config, "compress") == set()
    config = taught([PLAIN] * 5, config, "tidy")
    assert config.language == "en" and off(config) == set() and "articles" in off(config, "custom")
    assert taught([GERMAN] * 5, taught([GERMAN] * 5, config), "compress").decoding_for().language == "de"


def test_the_language_can_be_set_before_training_and_after():
    config = taught([PLAIN] * 5, EditCLConfig.warm(T5Config(), language="nl"))
    assert config.decoding_for().language == "nl"
    config.language = "af"
    assert config.decoding_for().language == "af"


def test_the_default_is_the_mode_that_was_last_taught():
    before = with_a_scorer()
    config = taught([PLAIN], with_a_scorer())
    assert config.modes == ["custom", *SCORED_MODES] and config.decoding_for().search == "chain"
    assert all(
        config.decoding_for(mode).floor(False) == before.decoding_for(mode).floor(False) for mode in SCORED_MODES
    )
    assert config.control_ids({"mode": "custom"}) == before.control_ids({"mode": "compress"})
    config = taught([PLAIN], config, "tidy")
    assert config.modes[0] == "tidy"
    assert taught([PLAIN], config).modes == ["custom", *SCORED_MODES, "tidy"]


def test_a_new_models_pairs_teach_compress_and_replace_no_named_mode():
    assert taught([PLAIN], taught([PLAIN])).modes == ["compress"]
    assert taught([PLAIN], taught([PLAIN], mode="compress")).modes == ["custom", "compress"]


def test_no_length_passes_from_one_task_to_the_next():
    settings = {"usual_ratio": 0.5, "deletion_bias": 2.0, "min_confidence": 0.6}
    config = taught([PLAIN], EditCLConfig.warm(T5Config(), decoding={"compress": settings}))
    assert config.decoding_for().usual_ratio == 0.5
    again = taught([PLAIN], config).decoding_for()
    assert (again.usual_ratio, again.deletion_bias, again.min_confidence) == (None, 0, 0.6)
