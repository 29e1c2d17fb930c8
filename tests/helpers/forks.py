"""Runs of one or more processes, forked from a script that has already paid for the imports."""

import gc
import importlib
import os
import signal
import subprocess
import sys
import traceback
from pathlib import Path

from ports import free_port

# What a run would otherwise import as it goes, in every process.
LAZY = ("torch._dynamo", "torch.distributed.fsdp", "transformers.models.t5.modeling_t5")


def run_script(script, folder):
    """In a new Python, since this one has threads and Accelerate's state, which a fork would inherit."""
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.getenv("PYTHONPATH")]))
    run = subprocess.run([sys.executable, script, folder], env=environment, capture_output=True, text=True, timeout=400)
    assert run.returncode == 0, run.stderr[-3000:]


def fork(processes, function, *args):
    """Each process's exit status. They get the variables that torchrun sets, and are a process group of their own."""
    for name in LAZY:
        importlib.import_module(name)
    gc.freeze()  # Or each child's collections would copy all that is loaded.
    port, children = free_port(), []
    for rank in range(processes):
        if not (child := os.fork()):
            try:
                os.setpgid(0, children[0] if children else 0)
                signal.alarm(120)
                if processes > 1:
                    os.environ.update(dict.fromkeys(("RANK", "LOCAL_RANK"), str(rank)))
                    os.environ.update(dict.fromkeys(("WORLD_SIZE", "LOCAL_WORLD_SIZE"), str(processes)))
                    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port))
                function(*args)
                os._exit(0)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        children.append(child)
        os.setpgid(child, children[0])
    return [os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children]
