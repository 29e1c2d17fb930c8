import pytest

from editcl_hf import EditCLForTextEditing
from editcl_hf.imitation import fitting
from editcl_hf.imitation.fitting import fit_decoding


class Deleter:
    """Stands in for the pipeline. It deletes a word such as `um0.5` once the mode's deletion bias is above 0.5."""

    def __init__(self, model, **_):
        self.model = model

    def __call__(self, items, **_):
        return [{"edited_text": self.edit(item)} for item in items]

    def edit(self, item):
        bias = self.model.config.decoding_for(item["mode"]).deletion_bias
        words = item.get("draft", item["text"]).split()
        return " ".join(word for word in words if not (word.startswith("um") and bias > float(word[2:])))


@pytest.fixture(scope="module")
def network(tiny):
    return tiny("warm", control_tokens=["mode=fluent", "mode=other"])


@pytest.fixture
def model(network, monkeypatch):
    monkeypatch.setattr(fitting, "TextEditingPipeline", Deleter)
    network.config.decoding = {"other": {"consensus": 2}}
    return network


def rows(count, source, target="", **own):
    name = f"{source}/{target}".replace(" ", "")
    return [{"source": f"a{n}{name} {source}", "target": f"a{n}{name} {target}".strip()} | own for n in range(count)]


def errors(sources, outputs, references):
    return sum(output not in texts for output, texts in zip(outputs, references, strict=True))


@pytest.mark.parametrize(
    ("metric", "greater", "scores"),
    [("exact_match", None, (50, 100)), ("ter", None, (50, 0)), (errors, False, (20, 0))],
)
def test_it_moves_for_a_real_gain_in_either_direction(model, metric, greater, scores):
    found = fit_decoding(model, None, rows(20, "um0.1") + rows(20, ""), metric, greater_is_better=greater)["fluent"]
    assert (found.changed, (found.before, found.after)) == ({"deletion_bias": 0.3}, scores)
    assert model.config.decoding_for("fluent").deletion_bias == 0.3
    assert model.config.decoding["other"] == {"consensus": 2}


def test_it_looks_past_a_step_that_changes_nothing(model):
    assert fit_decoding(model, None, rows(20, "um0.5"), "exact_match")["fluent"].changed == {"deletion_bias": 0.6}


@pytest.mark.parametrize("dev", [rows(2, "um0.1") + rows(60, ""), rows(9, "um0.1")], ids=["luck", "few"])
def test_it_stays_where_the_gain_could_be_chance(model, dev):
    found = fit_decoding(model, None, dev, "exact_match")["fluent"]
    assert (found.changed, found.after) == ({}, found.before)
    assert model.config.decoding == {"other": {"consensus": 2}}


@pytest.mark.parametrize("with_drafts", [False, True])
def test_a_gain_that_costs_clean_text_is_taken_only_if_a_limit_allows_it(model, with_drafts):
    dev = rows(40, "um0.1") + rows(3, "um0.1 b", "um0.1 b")
    dev = [row | {"source": f"Zeile {n}", "draft": row["source"]} for n, row in enumerate(dev)] if with_drafts else dev
    assert not fit_decoding(model, None, dev, "exact_match")["fluent"].changed
    assert fit_decoding(model, None, dev, "exact_match", limits=["clean_edit_rate<=10"])["fluent"].changed


@pytest.mark.parametrize(("gained", "taken"), [(40, True), (9, False)])
def test_a_little_clean_text_is_given_up_only_for_many_more_edits(model, gained, taken):
    dev = rows(gained, "um0.1") + rows(4, "um0.1 b", "um0.1 b") + rows(96 - gained, "")
    assert bool(fit_decoding(model, None, dev, "exact_match")["fluent"].changed) == taken


def test_settings_that_lose_on_the_whole_set_are_not_kept(model, monkeypatch):
    monkeypatch.setattr(fitting, "sample", lambda rows, count: rows[:20])
    found = fit_decoding(model, None, rows(20, "um0.1") + rows(60, "um0.2", "um0.2"), "exact_match")["fluent"]
    assert (found.changed, found.before, found.after, found.settings["deletion_bias"]) == ({}, 75, 75, 0)
    assert "fluent" not in model.config.decoding


def test_only_a_limit_that_was_asked_for_may_cost_score(model):
    dev = rows(20, "um0.1", "um0.1")
    found = fit_decoding(model, None, dev, "exact_match", limits=["length_ratio<=0.9"])["fluent"]
    assert (found.before, found.after) == (100, 0)
    with pytest.raises(ValueError, match="no setting met the limit on length_ratio"):
        fit_decoding(model, None, dev, "exact_match", limits=["length_ratio<=0.1"])


def test_each_mode_is_fitted_to_its_own_rows(model):
    dev = rows(20, "um0.1") + rows(20, "um-0.1", "um-0.1", mode="other")
    assert list(fit_decoding(model, None, dev, "exact_match", modes=["other"])) == ["other"]
    fit_decoding(model, None, dev, "exact_match")
    assert [model.config.decoding_for(mode).deletion_bias for mode in ("fluent", "other")] == [0.3, -0.3]


def test_a_bad_metric_is_named_and_changes_nothing(model):
    with pytest.raises(ValueError, match="<lambda> must return one finite number, not {'f': 1}"):
        fit_decoding(model, None, rows(20, "um0.1"), lambda *texts: {"f": 1})
    assert model.config.decoding == {"other": {"consensus": 2}} and "encode" not in vars(model)


def test_long_sources_make_a_smaller_sample():
    assert [len(fitting.sample(rows(600, "x" * length), None)) for length in (1, 1000)] == [500, 50]


def test_all_trials_share_one_pass_of_the_encoder(tiny, tokenizer, pairs, monkeypatch):
    encode, sizes = EditCLForTextEditing.encode, []
    monkeypatch.setattr(EditCLForTextEditing, "encode", lambda *args: sizes.append(len(args[1])) or encode(*args))
    model, calls = tiny("warm").train(), []
    fit_decoding(model, tokenizer, pairs.select(range(4)), lambda *texts: calls.append(texts) or 0, trials=3)
    assert (sum(sizes), len(calls), model.training) == (4, 3, True)
