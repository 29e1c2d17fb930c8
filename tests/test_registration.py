"""The model and its pipeline are known to Transformers, whatever is imported first."""

import subprocess
import sys

import pytest

CHECK = """
import sys
assert "editcl_hf.registration" in sys.modules
from transformers import AutoConfig
from transformers.pipelines import check_task
assert type(AutoConfig.for_model("editcl")) is sys.modules["editcl_hf"].EditCLConfig and check_task("text-editing")
"""


@pytest.mark.parametrize(
    "imports",
    [
        "import transformers, editcl_hf",
        "import editcl_hf, sys; assert 'torch' not in sys.modules; import peft",
        "from editcl_hf.network.scoring import EditCLScoringNetwork",
    ],
)
def test_any_order_of_imports_registers(imports):
    done = subprocess.run([sys.executable, "-c", imports + CHECK], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
