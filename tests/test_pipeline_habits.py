"""What people do with any Transformers pipeline."""

import itertools
import json
import pickle
import re

import numpy as np
import pytest
import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from transformers import AutoModel, pipeline
from transformers.pipelines.pt_utils import KeyDataset
from transformers.utils import output_capturing

from editcl_hf import TextEditingPipeline
from editcl_hf.runtime.editing import Editor
from editcl_hf.runtime.export import export_graphs
from editcl_hf.text.changes import Change
from editcl_hf.text.offers import Offer

TEXTS = [f"{name} really left the harbour yesterday." for name in ("Ana", "Ben", "Cleo", "Dev", "It")]
DATA = Dataset.from_dict({"text": TEXTS})


@pytest.fixture(scope="module")
def folder(tiny_scorer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    tiny_scorer().save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def small(folder):
    return pipeline("text-editing", model=folder, device="cpu", batch_size=2)


def again(editor, **options):
    return pipeline("text-editing", model=editor.model, tokenizer=editor.tokenizer, device="cpu", **options)


def texts_of(results):
    return [result["edited_text"] for result in results]


class Rows(torch.utils.data.IterableDataset):
    def __iter__(self):
        return iter(TEXTS)


@pytest.mark.parametrize(
    ("inputs", "workers"),
    [
        (KeyDataset(DATA, "text"), 0),
        (KeyDataset(DATA, "text"), 1),
        (torch.utils.data.Subset(DATA, range(5)), None),
        (Rows(), 2),
        (DATA.to_iterable_dataset(), None),
        (DATA["text"], 2),
        (map(str, TEXTS), None),
    ],
)
def test_any_collection_gives_the_results_of_a_list(small, inputs, workers):
    results = small(inputs, num_workers=workers)
    assert texts_of(results) == texts_of(results) == texts_of(small(TEXTS)) != TEXTS
    assert len(results) == len(TEXTS)


def test_an_endless_generator_and_a_huge_dataset_are_read_as_far_as_needed(small):
    read = []

    class Huge(torch.utils.data.Dataset):
        def __len__(self):
            return 10**9

        def __getitem__(self, i):
            read.append(i)
            return TEXTS[i % 5]

    for inputs in (Huge(), (Huge()[i] for i in itertools.count())):
        read.clear()
        assert texts_of(itertools.islice(small(inputs), 5)) == texts_of(small(TEXTS))
        assert read == list(range(6))


def test_a_generator_gives_a_list_and_a_file_can_be_closed(small, tmp_path):
    assert json.loads(json.dumps(small(iter(TEXTS), batch_size=1))) == small(TEXTS, batch_size=1)
    (tmp_path / "texts").write_text("\n".join(TEXTS))
    with open(tmp_path / "texts") as lines:
        results = small(lines)
    assert len(results) == 5


def test_a_streams_bad_input_is_named_in_its_turn_and_a_bad_option_at_once(small):
    done = []
    with pytest.raises(ValueError, match="input 5 must be a string"):
        for result in small(iter([*TEXTS, None])):
            done.append(result)
    assert texts_of(done) == texts_of(small(TEXTS))
    for inputs in (iter(TEXTS), iter([]), KeyDataset(DATA, "text")):
        with pytest.raises(ValueError, match="ratio is the share"):
            small(inputs, ratio=2)
    with pytest.raises(ValueError, match="num_workers must be"):
        small(TEXTS, num_workers=-1)


def test_the_editor_needs_only_a_function_of_a_batch(small):
    editor = Editor(
        small.model.config, small.vocabulary, lambda batch, wishes: [[Offer(Change(1, 2), 0.99, 1)]] * len(batch)
    )
    assert texts_of(editor.stream(TEXTS)) == [text.replace("really ", "") for text in TEXTS]


def test_an_onnx_pipeline_is_pickled_and_mapped_by_two_processes(small):
    editor = again(small, backend="onnx", mode="headline")
    wanted = texts_of(editor(TEXTS))
    copy = pickle.loads(pickle.dumps(editor))
    copy.model.reader.register_forward_pre_hook(lambda *_: pytest.fail("PyTorch ran"))
    assert texts_of(copy(TEXTS)) == wanted != TEXTS
    mapped = DATA.map(lambda rows: {"text": [r["edited_text"] for r in editor(rows["text"])]}, batched=True, num_proc=2)
    assert list(mapped["text"]) == wanted


def test_a_used_pipeline_is_unpickled_where_no_model_was_ever_built(small):
    wanted, pickled = small(TEXTS), pickle.dumps(small)
    del output_capturing._CAN_RECORD_REGISTRY[str(type(small.model.reader))]
    assert pickle.loads(pickled)(TEXTS) == wanted == small(TEXTS)


def test_onnx_refuses_a_model_with_a_writer(tiny, tokenizer, tmp_path):
    settings = {"model": tiny("warm"), "tokenizer": tokenizer, "device": "cpu"}
    settings["model"].config.writer_layers = 1
    assert TextEditingPipeline(**settings, backend="auto").onnx is None
    with pytest.raises(ValueError, match="writer_layers.*use the torch back end"):
        TextEditingPipeline(**settings, backend="onnx")
    with pytest.raises(ValueError, match="writer_layers.*use the torch back end"):
        export_graphs(settings["model"], tmp_path, "int8")


def test_a_folder_needs_no_task_and_takes_the_loaders_arguments(small, folder, caplog):
    editor = pipeline(model=folder, local_files_only=True, cache_dir="elsewhere", device="cpu")
    assert type(editor) is TextEditingPipeline and editor(TEXTS[0]) == small(TEXTS[0])
    assert "loaded without cache_dir" in caplog.text
    again(small, dtype=torch.bfloat16)
    assert "dtype=torch.bfloat16 applies only" in caplog.text
    with pytest.raises(ValueError, match="unknown option 'subfolder'.*model_kwargs"):
        again(small, subfolder="best")
    with pytest.raises(ValueError, match="no processor"):
        TextEditingPipeline(small.model, small.tokenizer, processor=object())


def test_options_are_saved_with_the_pipeline_and_not_left_on_its_model(small, tmp_path):
    protect = {"left", re.compile("HARBOUR", re.IGNORECASE), (0, 2)}
    editor = again(small, mode="headline", max_words=np.int64(4), protect=protect, num_return_sequences=2)
    editor.save_pretrained(tmp_path / "first")
    assert again(small)(TEXTS[0]) == small(TEXTS[0]) != editor(TEXTS[0])
    pipeline(model=str(tmp_path / "first"), device="cpu").save_pretrained(tmp_path / "second")
    loaded = pipeline(model=str(tmp_path / "second"), device="cpu")
    assert loaded(TEXTS, mode=None) == editor(TEXTS) != editor(TEXTS, protect=None)
    assert loaded(TEXTS, max_words=9) == editor(TEXTS, max_words=9) != editor(TEXTS)
    assert again(loaded, protect=None)(TEXTS) == editor(TEXTS, protect=None)
    loaded.model.config.pipeline_options = {"protect": [{"pattern": "("}]}
    with pytest.raises(ValueError, match="pipeline_options in this model's config.json cannot be read"):
        again(loaded)


def test_options_are_saved_with_an_adapter(small, folder, tmp_path):
    model = get_peft_model(AutoModel.from_pretrained(folder), LoraConfig(r=2, target_modules=["q"]))
    TextEditingPipeline(model, small.tokenizer, device="cpu", min_score=1).save_pretrained(tmp_path)
    assert texts_of(pipeline(model=str(tmp_path), device="cpu")(TEXTS)) == TEXTS != texts_of(small(TEXTS))


def test_a_counter_that_cannot_be_saved_is_asked_for_again(small, tmp_path, caplog):
    again(small, max_tokens=4, count_with=str.split).save_pretrained(tmp_path)
    assert "count_with can be saved only" in caplog.text
    with pytest.raises(ValueError, match="max_tokens needs count_with"):
        pipeline(model=str(tmp_path), device="cpu")(TEXTS)
