"""A run on pairs follows its data, and ends by fitting its decoding to the user's metric."""

import pytest
import torch
from datasets import Dataset
from transformers import AutoConfig

from editcl_hf.imitation import finishing
from editcl_hf.imitation.finishing import NamedMetrics


@pytest.fixture
def asked(monkeypatch):
    """What each fit was asked for: the size of the dev set, the metric's name and its direction."""
    calls = []

    def fit(model, tokenizer, dev, metric, greater_is_better, modes, trials):
        calls.append((len(dev), getattr(metric, "__name__", metric), greater_is_better))
        return {}

    monkeypatch.setattr(finishing, "fit_decoding", fit)
    return calls


def mine(found):
    right = sum(output in wanted for output, wanted in zip(found.predictions, found.label_ids, strict=True))
    return {"rows": len(found.inputs), "length_ratio": right, "wrong": len(found.inputs) - right, "right": right}


@pytest.mark.parametrize(
    ("preset", "metrics", "settings", "wanted"),
    [
        ("warm", None, {}, [(2, "sari_paper", None)]),
        ("warm", mine, {"metric_for_best_model": "loss"}, [(2, "wrong", False)]),
        ("warm", mine, {"metric_for_best_model": "eval_other_right"}, [(3, "right", True)]),
        ("warm", NamedMetrics(["copy_rate", "ter", "bleu"]), {}, [(2, "ter", False)]),
        ("warm", NamedMetrics(["bleu", "ter"]), {"metric_for_best_model": "ter"}, [(2, "ter", False)]),
        ("warm", None, {"fit_decoding": False}, []),
        ("paper", None, {}, []),
        ("paper", None, {"fit_decoding": True}, [(2, "sari_paper", None)]),
    ],
)
def test_which_metric_and_which_set(make_trainer, tiny, pairs, asked, preset, metrics, settings, wanted):
    dev = {"first": pairs.select(range(2)), "other": pairs.select(range(3))}
    trainer = make_trainer(tiny(preset), dev["first"], dev=dev, max_steps=1, **settings)
    trainer.compute_metrics = metrics
    trainer.train()
    assert asked == wanted


def test_the_best_checkpoint_is_fitted_and_saved_and_the_card_says_so(make_trainer, tiny, pairs, tmp_path, monkeypatch):
    def fit(model, tokenizer, dev, metric, **options):
        seen.append(model.markers.weight.clone())
        model.config.decoding = {"compress": {"deletion_bias": 30.0, "guards": False}}
        return {"compress": finishing.Fitted(metric.__name__, 1, 2, {}, {"deletion_bias": 30.0}, {})}

    seen = []
    monkeypatch.setattr(finishing, "fit_decoding", fit)
    best = {"eval_strategy": "steps", "eval_steps": 1, "early_stopping_patience": 9, "metric_for_best_model": "early"}
    trainer = make_trainer(tiny("warm"), pairs, dev=pairs.select(range(1)), max_steps=2, **best)
    trainer.compute_metrics = lambda _: {"early": -trainer.state.global_step, "fitted": 7 * len(seen)}
    trainer.train()
    trainer.save_model()
    first = type(trainer.model).from_pretrained(tmp_path / "run/checkpoint-1")
    assert torch.equal(seen[0], first.markers.weight)
    assert AutoConfig.from_pretrained(tmp_path / "run").decoding_for().deletion_bias == 30
    card = (tmp_path / "run/README.md").read_text()
    assert "took early from 1.00 to 2.00" in card and "| `fitted` | 7 |" in card


def test_a_real_fit_scores_as_an_evaluation_does(make_trainer, tiny, pairs):
    trainer = make_trainer(tiny("warm"), pairs, dev=pairs.select(range(1)), max_steps=1)
    trainer.model.config.decoding = {"compress": {"max_iterations": 1}}
    trainer.compute_metrics = lambda p: {"gap": abs(len(p.predictions[0]) - len(p.label_ids[0][0])) + 0.5}
    trainer.train()
    assert (trainer.fitted["compress"].metric, trainer.fitted["compress"].after) == (
        "gap",
        trainer.evaluate()["eval_gap"],
    )


def test_a_metric_that_fails_costs_only_the_fit(make_trainer, tiny, pairs, caplog):
    trainer = make_trainer(tiny("warm"), pairs, dev=pairs.select(range(1)), max_steps=1)
    trainer.compute_metrics = lambda found: {"mine": 1 / 0}
    assert trainer.train().global_step == 1
    assert "fitting it failed: ZeroDivisionError" in caplog.text and not trainer.fitted


@pytest.mark.parametrize("follows", [None, False])
def test_guards_that_the_targets_break_are_off_from_the_start(make_trainer, tiny, tmp_path, follows):
    rows = [{"source": f"It is not {word} 25.", "target": f"It is {word}."} for word in ("late", "a", "the")]
    trainer = make_trainer(
        tiny("warm"), Dataset.from_list(rows), max_steps=1, follow_data=follows, save_strategy="epoch"
    )
    guards = trainer.model.config.decoding_for().guards_on
    trainer.train()
    trainer.save_model()
    off = guards - AutoConfig.from_pretrained(tmp_path / "run/checkpoint-1").decoding_for().guards_on
    assert bool(off) == ("these rules are off" in (tmp_path / "run/README.md").read_text()) == (follows is None)
