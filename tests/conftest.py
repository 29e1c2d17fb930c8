import gc
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from datasets import Dataset
from hypothesis import settings
from transformers import T5Config, pipeline

from editcl_hf import (
    DEFAULT_MODEL,
    EditCLConfig,
    EditCLForTextEditing,
    EditCLTrainer,
    EditCLTrainingArguments,
    apply_edits,
)
from editcl_hf.data import train_bpe
from editcl_hf.imitation.marks_corpus import declare_scorer
from editcl_hf.network.vocabulary import Vocabulary
from editcl_hf.text.phrasebook import Phrasebook, Tally
from editcl_hf.text.settings import ScorerShape
from editcl_hf.text.words import split_words

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # Every training run starts with a collection, which would walk all that the imports have made.


@pytest.fixture(scope="session")
def shared():
    """The folder of corpora and reference answers beside the checkout, which cannot be redistributed."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the corpora and reference answers in ../shared")
    return folder


NAMES = ["Ana", "Ben", "Cleo", "Dev"]
PLACES = ["harbour", "market", "school", "garden"]


@pytest.fixture(scope="session")
def pairs():
    """32 pairs, each of which needs a deletion, an insertion and a reordering."""
    rows = [
        {"source": f"{name} really {verb} {place} yesterday.", "target": f"{name} yesterday {verb} {article} {place}."}
        for name in NAMES
        for place in PLACES
        for verb, article in (("left", "the"), ("found", "one"))
    ]
    return Dataset.from_list(rows)


@pytest.fixture(scope="session")
def marked():
    """32 sentences in a house style: "really" is a trim, "yesterday" a cut, and "found" is always "left"."""
    rows = [
        {"marked": f"{name} [really] {verb} the {place} <yesterday>."}
        for name in NAMES
        for place in PLACES
        for verb in ("left", "{found|left}")
    ]
    return Dataset.from_list(rows)


@pytest.fixture(scope="session")
def tokenizer(pairs):
    texts = [*pairs["source"], *pairs["target"], "a b c d e t, the ferry was not postponed. It is 25 (late)"]
    return train_bpe(texts * 2, merges=200)


@pytest.fixture(scope="session")
def tiny(tokenizer):
    """Makes a small model of either preset, with seeded random weights."""

    def make(preset, seed=0, **settings):
        torch.manual_seed(seed)
        sizes = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 2, "dropout": 0.0}
        sizes |= {"decoder_layers": 1, "max_source_tokens": 160} | settings
        if preset == "paper":
            return EditCLForTextEditing.from_tokenizer(tokenizer, encoder_layers=1, max_placeholders=7, **sizes).eval()
        backbone = T5Config(
            vocab_size=len(tokenizer), d_model=64, d_kv=16, d_ff=64, num_layers=1, num_heads=2, dropout_rate=0.0
        )
        config = EditCLConfig.warm(sizes.pop("backbone", backbone), **sizes)
        model = EditCLForTextEditing.from_tokenizer(tokenizer, config)
        model.insertion_counts[tokenizer.encode("a the one, It is not 25.", add_special_tokens=False)] = 1
        return model.eval()

    return make


@pytest.fixture(scope="session")
def tiny_scorer(tiny, tokenizer):
    """Makes a small warm model with a scorer. Its weights are seeded, and it thinks most edits safe."""

    def make(seed=0, backbone_dropout=0.0, scorer_dropout=0.0):
        sizes = {"d_model": 64, "d_kv": 16, "d_ff": 64, "num_layers": 2, "num_heads": 2}
        backbone = T5Config(vocab_size=len(tokenizer), dropout_rate=backbone_dropout, **sizes)
        shape = ScorerShape([1, 2], size=48, dropout=scorer_dropout)
        model = tiny("warm", seed, backbone=backbone, scorer=shape._asdict())
        declare_scorer(model)
        phrasebook = Phrasebook()
        phrasebook.learn([], dict.fromkeys([("harbour", "garden"), ("market", "school")], Tally(listed=1)))
        model.store_phrasebook(phrasebook)
        with torch.no_grad():
            model.scorer.span.bias[1:] += 7
            model.scorer.span.weight *= 8
            model.scorer.verdict.bias[0] += 3
        return model

    return make


@pytest.fixture
def make_trainer(tokenizer, tmp_path):
    """Makes a Trainer for a short run on the CPU."""

    def make(model, data, folder="run", dev=None, **settings):
        defaults = {"max_steps": 3, "per_device_train_batch_size": 8, "save_strategy": "no", "learning_rate": 1e-2}
        args = EditCLTrainingArguments(str(tmp_path / folder), use_cpu=True, disable_tqdm=True, **defaults | settings)
        return EditCLTrainer(model, args, train_dataset=data, eval_dataset=dev, processing_class=tokenizer)

    return make


@pytest.fixture(scope="session")
def scores_of(tokenizer):
    """Every offer of a model's scorer for some sentences, as `{(sentence, change): score}`."""

    def find(model, texts=("Ana really left the harbour yesterday.", "Dev found one market.")):
        vocabulary, sentences = Vocabulary(tokenizer, ignore_case=True), list(map(split_words, texts))
        inputs = vocabulary.encoder_inputs(list(map(vocabulary.slots, sentences)))
        found = model.find_offers(vocabulary, sentences, **inputs)
        return {(text, o.change): o.score for text, offers in zip(texts, found, strict=True) for o in offers}

    return find


@pytest.fixture(scope="session")
def editor():
    """The bundled model."""
    return pipeline("text-editing", model=DEFAULT_MODEL)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EDITCL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def onnx_editor():
    """The bundled model in int8."""
    return pipeline("text-editing", model=DEFAULT_MODEL, backend="onnx", device="cpu")


@pytest.fixture(scope="session")
def varied():
    return (Path(__file__).parents[1] / "training/release/texts/varied.txt").read_text(encoding="utf-8").splitlines()


class FakeEditor:
    """Stands in for the pipeline: it drops "very " and "see " unless they are protected, and records its calls."""

    def __init__(self):
        self.calls = []
        modes = [f"mode={mode}" for mode in ("compress", "headline", "simplify")]
        self.model = SimpleNamespace(config=EditCLConfig(control_tokens=modes, graded_modes=["simplify"]))

    def __call__(self, items, **options):
        if options.get("ratio") == 3:
            raise ValueError("ratio must be at most 1")
        self.calls.append((items, options))
        return [
            self.edit(item.get("draft", item["text"]), item.get("protect") or options.get("protect")) for item in items
        ]

    def edit(self, text, protect):
        if "FAIL" in text:
            raise ValueError("the model failed")
        spans = [part for part in protect or () if isinstance(part, tuple)]
        phrases = [part for part in protect or () if isinstance(part, str)]
        spans += [found.span() for phrase in phrases for found in re.finditer(re.escape(phrase), text)]
        edits = [
            {"op": "delete", "start": word.start(), "end": word.end(), "text": "", "score": 0.5}
            for word in re.finditer("very |see ", text)
            if not any(start < word.end() and word.start() < end for start, end in spans)
        ]
        return {"edited_text": apply_edits(text, edits), "iterations": min(1, len(edits)), "edits": edits}


@pytest.fixture
def fake_editor(monkeypatch):
    editor = FakeEditor()
    for loader in ("edit.load_quickest", "evaluate.load_editor"):
        monkeypatch.setattr(f"editcl_hf.cli.{loader}", lambda model, device, backend: editor)
    return editor
