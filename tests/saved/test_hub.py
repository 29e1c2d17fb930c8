import json
import os
import re
import runpy
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from transformers.dynamic_module_utils import get_relative_import_files

from editcl_hf.saved.remote_code import flat_code

HERE = Path(__file__).parent
WHOLE = {"config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "README.md"}


@pytest.fixture(scope="module")
def hub(tiny, pairs, tmp_path_factory):
    def python(*argv):
        run = subprocess.run([sys.executable, *argv], cwd=hub.folder, env=environment, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr[-3000:]
        return run.stdout

    with runpy.run_path(str(HERE / "stand_in.py"))["StandIn"]() as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        hub.folder, hub.python = tmp_path_factory.mktemp("hub"), python
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": hub.address, "HF_TOKEN": "hf_none", "HF_HOME": str(hub.folder / "home")}
        environment |= {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "NO_PROXY": "127.0.0.1"}
        tiny("warm").save_pretrained(hub.folder / "model")
        pairs.save_to_disk(hub.folder / "pairs")
        python(str(HERE / "pushes.py"))
        yield hub
        hub.shutdown()


def card(hub, repo):
    return ModelCard(hub.files(repo)["README.md"].decode())


@pytest.mark.parametrize("repo", ["me/trainer", "me/model", "me/pipeline", "me/saved", "me/my-editor"])
def test_every_commit_is_a_whole_model(hub, repo):
    for files in hub.commits[repo][1:]:
        assert files.keys() >= {*WHOLE, *flat_code()} and "pytorch_model.bin" not in files
        assert "custom_pipelines" in json.loads(files["config.json"])
    assert len(hub.commits[repo]) >= (3 if repo == "me/trainer" else 2)
    assert f'model="{repo}"' in card(hub, repo).text


def test_it_loads_back_by_its_id_with_its_graphs(hub):
    outputs = json.loads((hub.folder / "outputs.json").read_text())
    assert outputs == dict.fromkeys(["run", "me/trainer", "me/saved", "onnx fp32"], outputs["run"])


def test_results_follow_the_weights_that_earned_them(hub):
    trained = card(hub, "me/trainer").data
    assert "mine" in trained.tags and "loss" in [result.metric_type for result in trained.eval_results]
    assert card(hub, "me/model").data.eval_results == trained.eval_results
    assert "more" in card(hub, "me/model").data.tags
    assert card(hub, "me/changed").data.eval_results is None


def test_a_card_that_someone_wrote_stays(hub):
    assert card(hub, "me/own-card").text == "My words."
    assert json.loads(hub.files("me/own-card")["config.json"])["int8_on_disk"]


def test_terms_go_with_the_card_that_links_to_them_unless_someone_wrote_their_own(hub):
    assert b"Mine: research use" in hub.files("me/research")[card(hub, "me/research").data.license_link]
    assert hub.files("me/own-card")["LICENSE"] == b"My terms."


def test_the_cards_example_runs_where_the_package_is_absent(hub):
    (example,) = re.findall(r"```python\n(.*?)```", card(hub, "me/pipeline").text, re.DOTALL)
    absent = (
        "import sys; sys.modules.update(dict.fromkeys(['editcl_hf', 'pysbd', 'datasets', 'onnx', 'Levenshtein']))\n"
    )
    model = "from transformers import AutoModelForSeq2SeqLM as Auto\n"
    model += "alone = Auto.from_pretrained('run/checkpoint-2', trust_remote_code=True)\n"
    model += "print(alone.config.preset)\n"
    model += "editor.push_to_hub('me/remote'), alone.push_to_hub('me/alone')"
    *_, edited, preset = hub.python("-c", absent + example + model).splitlines()
    assert edited.startswith("The") and edited.endswith("]") and preset == "warm"
    tops = [hub.folder / f"model/{name}_editcl.py" for name in ("modeling", "pipeline")]
    needed = {Path(file).name for top in tops for file in (top, *get_relative_import_files(top))}
    for repo in ("me/remote", "me/alone"):
        assert hub.files(repo).keys() >= WHOLE | needed
