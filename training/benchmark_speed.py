"""Text in to text out: the pipeline against t5-small under `generate`, writing outputs as long as ours.

python training/benchmark_speed.py --data msr:data/msr

The systems take turns on each input, so a noisy machine slows them alike. Run it on a quiet one all the same.
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, T5Config, pipeline

import editcl_hf
from editcl_hf.cli.train import suit_varying_shapes
from editcl_hf.data import load_data

System = Callable[[list[str]], list[str]]


def ours(args: argparse.Namespace, compile_mode: str | None = None) -> tuple[System, Any]:
    editor = pipeline("text-editing", model=args.model, device=args.device, dtype=args.dtype)
    if compile_mode:
        for stack in (editor.model.encoder, editor.model.decoder):
            stack.compile(mode=compile_mode, dynamic=True)
    return lambda texts: [r["edited_text"] for r in editor(texts, batch_size=args.batch_size)], editor.tokenizer


def peer(args: argparse.Namespace, tokenizer: Any, lengths: dict[str, int]) -> System:
    """With the length forced, its time does not depend on its weights. The defaults of T5Config are t5-small's."""
    config = T5Config(decoder_start_token_id=0, vocab_size=max(32128, len(tokenizer)))
    model = AutoModelForSeq2SeqLM.from_config(config, dtype=args.dtype).to(args.device).eval()

    def run(texts: list[str]) -> list[str]:
        texts, outputs = sorted(texts, key=lengths.__getitem__), []
        for at in range(0, len(texts), args.batch_size):
            batch = texts[at : at + args.batch_size]
            inputs, length = tokenizer(batch, padding=True, return_tensors="pt").to(args.device), lengths[batch[-1]]
            ids = model.generate(**inputs, min_new_tokens=length, max_new_tokens=length, do_sample=False)
            outputs += tokenizer.batch_decode(ids.clamp(max=len(tokenizer) - 1), skip_special_tokens=True)
        return outputs

    return run


def take_turns(systems: dict[str, System], jobs: Sequence[list[str]]) -> dict[str, list[float]]:
    seconds: dict[str, list[float]] = {name: [] for name in systems}
    for job in jobs:
        for name, system in systems.items():
            start = time.perf_counter()
            system(job)
            seconds[name].append(time.perf_counter() - start)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--model", default=editcl_hf.DEFAULT_MODEL)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--singles", type=int, default=60, help="sentences to time one by one")
    parser.add_argument("--batched", type=int, default=256, help="sentences to time in batches")
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--compile", nargs="*", default=[], help="torch.compile modes; reduce-overhead is CUDA graphs")
    args = parser.parse_args()

    suit_varying_shapes()
    sources = list(dict.fromkeys(load_data(args.data, "test")["source"]))
    texts = random.Random(0).sample(sources, min(len(sources), max(args.singles, args.batched)))
    singles, batched = [[text] for text in texts[: args.singles]], texts[: args.batched]
    edit, tokenizer = ours(args)
    lengths = {text: len(tokenizer.encode(output)) for text, output in zip(texts, edit(texts), strict=True)}
    compiled = {f"EditCL, compiled ({mode})": ours(args, mode)[0] for mode in args.compile}
    systems = {"t5-small, generate": peer(args, tokenizer, lengths), "EditCL": edit} | compiled
    take_turns(compiled, [*singles, batched] * 3)  # CUDA graphs are recorded once for each shape.
    take_turns(systems, singles[:3])
    alone, together = take_turns(systems, singles), take_turns(systems, [batched] * (1 if args.device == "cpu" else 3))

    hardware = torch.cuda.get_device_name() if "cuda" in args.device else f"{torch.get_num_threads()} CPU threads"
    print(
        f"{hardware}, {args.dtype}, {len(singles)} single sentences, {len(batched)} in batches of {args.batch_size}\n"
    )
    print("| System | Median, ms | 95th percentile, ms | Speed-up | Sentences/s in batches | Speed-up |")
    print("|---" * 6 + "|")
    base_alone, base_together = (statistics.median(times["t5-small, generate"]) for times in (alone, together))
    for name in systems:
        median, slow = statistics.median(alone[name]), statistics.quantiles(alone[name], n=20)[-1]
        batch = statistics.median(together[name])
        print(
            f"| {name} | {1000 * median:.0f} | {1000 * slow:.0f} | {base_alone / median:.1f} "
            f"| {len(batched) / batch:.1f} | {base_together / batch:.1f} |"
        )


if __name__ == "__main__":
    main()
