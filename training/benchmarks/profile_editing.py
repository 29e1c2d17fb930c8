"""The share of editing's time that matrix products take under each back end, on one thread.

python training/benchmarks/profile_editing.py --data msr:data/msr

A profiler slows the small operations most, so the products' time is set against a run without one.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import onnxruntime
import torch
from transformers import pipeline

from editcl_hf import DEFAULT_MODEL
from editcl_hf.data import load_data

PRODUCTS = ("aten::mm", "aten::addmm", "aten::bmm", "aten::_scaled_dot_product", "aten::_embedding_bag")


def product_seconds(model: str, backend: str, work: Callable[[Any], Any]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        plain = onnxruntime.InferenceSession
        sessions: list[Any] = []

        def profiled(file: Path, options: Any, providers: list[str]) -> Any:
            options.enable_profiling, options.profile_file_prefix = True, f"{folder}/{file.stem}"
            sessions.append(plain(file, options, providers))
            return sessions[-1]

        with mock.patch.object(onnxruntime, "InferenceSession", profiled):
            editor = pipeline("text-editing", model=model, device="cpu", backend=backend)
        with torch.profiler.profile() as profile:
            work(editor)
        microseconds = sum(e.self_cpu_time_total for e in profile.key_averages() if e.key.startswith(PRODUCTS))
        for session in sessions:
            events = json.loads(Path(session.end_profiling()).read_text(encoding="utf-8"))
            microseconds += sum(e["dur"] for e in events if e["cat"] == "Node" and "MatMul" in e["args"]["op_name"])
    return microseconds / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--sentences", type=int, default=64)
    args = parser.parse_args()
    torch.set_num_threads(1)
    texts = list(load_data({"path": args.data, "limit": args.sentences}, "dev")["source"])
    ways = {"alone": lambda editor: [editor(text) for text in texts], "in batches": lambda editor: editor(texts)}
    for backend in ("torch", "onnx"):
        editor = pipeline("text-editing", model=args.model, device="cpu", backend=backend)
        editor(texts[:4])
        for name, work in ways.items():
            start = time.perf_counter()
            work(editor)
            seconds = time.perf_counter() - start
            share = product_seconds(args.model, backend, work) / seconds
            print(f"{backend}, {name}: {1000 * seconds / len(texts):.0f} ms a sentence, {share:.0%} in matrix products")


if __name__ == "__main__":
    main()
