"""The examples of docs/scale.md, as they are printed there: two workers give the results of one."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets import Dataset

import editcl_hf

PAGE = (Path(__file__).parents[1] / "docs" / "scale.md").read_text(encoding="utf-8")
[WITH_DATASETS] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
[WITH_RAY] = re.findall(r"```py\n(.*?)```", PAGE, re.DOTALL)  # test_docs.py passes over this kind of fence.

# A network of its own, with only loopback. As the first process of its namespace, it also leaves no other behind.
ISOLATED = ["unshare", "-rnpf", "--mount-proc", "--kill-child", "sh", "-c", 'ip link set lo up && "$@"', "sh"]
START_RAY = """
import os, pathlib, time, ray
ray.init("local", num_cpus=3, include_dashboard=False, object_store_memory=10**8, _node_ip_address="127.0.0.1")
ACTORS = pathlib.Path("actors").absolute()

def meet():
    "An actor waits until the other has work too. Or the first to start would do it all."
    (ACTORS / str(os.getpid())).touch()
    while len(os.listdir(ACTORS)) < 2:
        time.sleep(0.1)
    return os.getpid()
"""


@pytest.fixture(scope="module")
def texts(varied):
    return [*varied, "", "Ünïcode — 😀 really very much."]


@pytest.fixture(scope="module")
def expected(texts):
    edited = [result["edited_text"] for result in editcl_hf.OnnxEditor(threads=1)(texts, ratio=0.6)]
    assert edited != texts
    return edited


def test_two_processes_of_datasets_give_the_results_of_one(texts, expected):
    names = {}
    exec(WITH_DATASETS.partition("\ndata = ")[0], names)

    def edit(rows, edit=names["edit"]):
        return edit(rows) | {"process": [os.getpid()] * len(rows["text"])}

    mapped = Dataset.from_dict({"text": texts}).map(edit, batched=True, batch_size=5, num_proc=2)
    assert list(mapped["edited"]) == expected
    assert os.getpid() not in mapped["process"]


def test_two_actors_of_ray_give_the_results_of_one(texts, expected, tmp_path):
    if importlib.util.find_spec("ray") is None:
        pytest.skip("needs Ray: pip install 'ray[data]'")
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("needs unshare and ip, to keep Ray off the network")
    for folder in ("texts", "actors"):
        (tmp_path / folder).mkdir()
    pq.write_table(pa.table({"id": range(len(texts)), "text": texts}), tmp_path / "texts" / "all.parquet")
    # Small blocks and batches, so that there is work for both actors, and a column that tells who did it.
    example = WITH_RAY.replace("batch_size=256", "batch_size=2").replace("data.map", "data.repartition(11).map")
    example = example.replace("return rows |", "return rows | {'process': [meet()] * len(results)} |")
    # Without this file Ray asks the clouds' metadata services where it is, even with its statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    settings = {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0", "OMP_NUM_THREADS": "1"}
    settings["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On Linux too. Or it seeks its address by a route outwards.
    command = [*ISOLATED, sys.executable, "-c", START_RAY + example]
    with tempfile.TemporaryDirectory() as short:  # The path of a socket can have 107 bytes.
        environment = os.environ | settings | {"RAY_TMPDIR": short}
        run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=400)
    assert run.returncode == 0, run.stderr[-3000:]
    edited = pq.read_table(tmp_path / "edited").sort_by("id").to_pydict()
    assert edited["edited"] == expected
    assert len(set(edited["process"])) == 2
