import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]
TEXT = "The ferry, which was late, was postponed."
USE = f"""
import editcl_hf
from editcl_hf.cli import main
from transformers import pipeline

assert "site-packages" in editcl_hf.__file__, editcl_hf.__file__
flags = "--preset paper --train_data pairs.csv --max_steps 1 --save_strategy no --output_dir run"
assert main(["train", *flags.split()]) == 0
assert pipeline("text-editing", model="run").model.config.preset == "paper"
print(pipeline("text-editing", model=editcl_hf.DEFAULT_MODEL)({TEXT!r}, ratio=0.6)["edited_text"])
"""


def test_the_wheel_edits_and_trains_outside_the_checkout(tmp_path):
    """The new environment borrows this one's dependencies, but not its editable editcl_hf."""

    def run(*command):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    shutil.copytree(ROOT / "editcl_hf", tmp_path / "source/editcl_hf", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path / "source")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", "./source")
    venv.create(tmp_path / "env", symlinks=True)
    python = str(tmp_path / "env/bin/python")
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", *map(str, tmp_path.glob("dist/*.whl")))
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    (tmp_path / "pairs.csv").write_text("source,target\nThe old ferry left.,The ferry left.\n")

    assert run(str(tmp_path / "env/bin/editcl"), "edit", TEXT, "--ratio", "0.6") == "The ferry was postponed.\n"
    (wheel,) = tmp_path.glob("dist/*.whl")
    assert run(str(tmp_path / "env/bin/editcl"), "--version").split() == wheel.name.split("-")[:2]
    assert run(python, "-c", USE).endswith("The ferry was postponed.\n")
