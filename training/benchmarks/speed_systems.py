"""The systems that benchmark_speed.py times, each in a process of its own that imports only what it needs.

Run as a script with a system's settings, it answers each line of JSON on standard input with another.
"""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

# Texts, and for a peer the number of tokens that it must write for each, if it is not to stop by itself.
System = Callable[[list[str], list[int] | None], list[str]]
LONGEST_OUTPUT = 256
IN_GRAPH: list[float] = []  # The seconds of each run of a graph since the last answer.


def editcl(model: str, backend: str, device: str, dtype: str, batch_size: int, compile_mode: str = "") -> System:
    from transformers import pipeline

    import editcl_hf  # noqa: F401

    editor = pipeline("text-editing", model=model, device=device, dtype=dtype, backend=backend)
    if compile_mode:
        for stack in (editor.model.encoder, editor.model.decoder):
            stack.compile(mode=compile_mode, dynamic=True)
    return lambda texts, _: [result["edited_text"] for result in editor(texts, batch_size=batch_size)]


def onnx(model: str, threads: int, batch_size: int) -> System:
    from onnxruntime import InferenceSession

    from editcl_hf import OnnxEditor

    def timed(*arguments: Any, run: Any = InferenceSession.run) -> Any:
        start, outputs = time.perf_counter(), run(*arguments)
        IN_GRAPH.append(time.perf_counter() - start)
        return outputs

    InferenceSession.run = timed
    editor = OnnxEditor(model, threads, batch_size=batch_size)
    return lambda texts, _: [result["edited_text"] for result in editor(texts)]


def command(model: str) -> System:
    """`editcl edit`, which loads the model each time."""
    from editcl_hf.cli import main

    def run(texts: list[str], _: list[int] | None) -> list[str]:
        with open(os.devnull, "w") as nowhere, redirect_stderr(nowhere):
            if main(["edit", "--model", model, "--output", os.devnull, "--", *texts]):
                raise OSError("editcl edit failed")
        return []

    return run


def classifier(model: str, device: str, dtype: str, batch_size: int) -> System:
    """Keeps or drops each token in one pass, as LLMLingua-2 does."""
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model)
    peer = AutoModelForTokenClassification.from_pretrained(model, dtype=dtype).to(device)

    @torch.inference_mode()
    def run(texts: list[str], _: list[int] | None) -> list[str]:
        order = sorted(range(len(texts)), key=lambda i: len(texts[i]))
        outputs: dict[int, str] = {}
        for at in range(0, len(texts), batch_size):
            rows = order[at : at + batch_size]
            inputs = tokenizer([texts[i] for i in rows], padding=True, return_tensors="pt").to(device)
            kept = inputs.input_ids.where(peer(**inputs).logits.argmax(2) == 1, tokenizer.pad_token_id)
            outputs.update(zip(rows, tokenizer.batch_decode(kept, skip_special_tokens=True), strict=True))
        return [outputs[i] for i in range(len(texts))]

    return run


def generate(model: str, device: str, dtype: str, batch_size: int) -> System:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model)
    peer = AutoModelForSeq2SeqLM.from_pretrained(model, dtype=dtype).to(device)

    def run(texts: list[str], lengths: list[int] | None) -> list[str]:
        order = sorted(range(len(texts)), key=lambda i: len(texts[i]))
        outputs: dict[int, str] = {}
        for at in range(0, len(texts), batch_size):
            rows = order[at : at + batch_size]
            inputs = tokenizer([texts[i] for i in rows], padding=True, return_tensors="pt").to(device)
            forced = max(lengths[i] for i in rows) if lengths else None
            most = forced or min(LONGEST_OUTPUT, 2 * inputs.input_ids.shape[1])
            ids = peer.generate(**inputs, min_new_tokens=forced, max_new_tokens=most, num_beams=1, do_sample=False)
            outputs.update(zip(rows, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True))
        return [outputs[i] for i in range(len(texts))]

    return run


def ctranslate2(model: str, tokenizer: str, replicas: int, threads: int, batch_size: int) -> System:
    # It would import these for its converters, and be charged their time and memory.
    sys.modules.update(dict.fromkeys(["torch", "transformers"]))  # type: ignore[arg-type]
    from ctranslate2 import Translator
    from tokenizers import Tokenizer

    pieces = Tokenizer.from_file(tokenizer)
    peer = Translator(model, compute_type="int8", inter_threads=replicas, intra_threads=threads)

    def run(texts: list[str], lengths: list[int] | None) -> list[str]:
        tokens = [encoding.tokens for encoding in pieces.encode_batch(texts)]
        order = sorted(range(len(texts)), key=lambda i: len(tokens[i]))
        waiting: dict[int, Any] = {}
        for at in range(0, len(texts), batch_size):
            rows = order[at : at + batch_size]
            # It stops working on a row once that ends, so a batch costs its mean length, not its longest.
            forced = round(sum(lengths[i] for i in rows) / len(rows)) if lengths else None
            limits = {"min_decoding_length": forced or 1, "max_decoding_length": forced or LONGEST_OUTPUT}
            found = peer.translate_batch([tokens[i] for i in rows], beam_size=1, asynchronous=True, **limits)
            waiting.update(zip(rows, found, strict=True))
        ids = [[pieces.token_to_id(t) or 0 for t in waiting[i].result().hypotheses[0]] for i in range(len(texts))]
        return pieces.decode_batch(ids)

    return run


SYSTEMS: dict[str, Callable[..., System]] = {
    make.__name__: make for make in (editcl, onnx, command, classifier, generate, ctranslate2)
}


def peak_megabytes() -> float:
    status = Path("/proc/self/status")
    if status.exists():  # On Linux, getrusage starts from the parent's peak.
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


class Process:
    """A running system. `first_result` is the seconds from its start to its first output, `first_memory` the peak."""

    def __init__(self, kind: str, settings: dict[str, Any], text: str, tokens: int) -> None:
        start = time.perf_counter()
        command = [sys.executable, __file__, kind, json.dumps(settings)]
        self.child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.first_memory = self([text], [tokens])["memory"]
        self.first_result = time.perf_counter() - start

    def __call__(self, texts: list[str], lengths: list[int] | None = None) -> dict[str, Any]:
        """`outputs`, the `seconds` that they took, those `in_graph`, and the peak `memory` so far."""
        assert self.child.stdin and self.child.stdout
        print(json.dumps([texts, lengths]), file=self.child.stdin, flush=True)
        if not (answer := self.child.stdout.readline()):
            raise OSError(f"this system stopped, with the error above: {self.child.args!r}")
        return json.loads(answer)

    def close(self) -> None:
        self.child.communicate()


def serve(kind: str, settings: str) -> None:
    system = SYSTEMS[kind](**json.loads(settings))
    for line in sys.stdin:
        texts, lengths = json.loads(line)
        start = time.perf_counter()
        outputs = system(texts, lengths)
        seconds = time.perf_counter() - start
        answer = {"outputs": outputs, "seconds": seconds, "in_graph": sum(IN_GRAPH), "memory": peak_megabytes()}
        print(json.dumps(answer), flush=True)
        IN_GRAPH.clear()


if __name__ == "__main__":
    serve(*sys.argv[1:])
