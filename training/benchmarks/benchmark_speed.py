"""Text in to text out: both back ends against t5-small, under `generate` and CTranslate2, and a token classifier.

python training/benchmarks/benchmark_speed.py --data msr:data/msr --plot docs/speed.png --into docs/speed.md

The systems take turns on each input, so a noisy machine slows them alike. Run it on a quiet one all the same.
Without --peer, the peer is t5-small as it was pretrained, and must write as many tokens as we do.
"""

import argparse
import compileall
import itertools
import random
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from speed_systems import Process
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import editcl_hf
from editcl_hf.cli import main as editcl
from editcl_hf.data import load_data, references
from editcl_hf.metrics import score
from editcl_hf.metrics.pages import write_part
from editcl_hf.saved.card import markdown_table

TORCH, ONNX, GENERATE, CT2 = "EditCL, PyTorch", "EditCL, ONNX int8", "t5-small, generate", "t5-small, CTranslate2 int8"
OTHER, COMMAND, CLASSIFIER = "Other EditCL model", "`editcl edit`", "Token classifier, PyTorch"
CLASSIFIER_MODEL = "google-bert/bert-base-multilingual-cased"  # The encoder of LLMLingua-2's small model.
PEER_MODEL = "google-t5/t5-small"
STARTS, FIRST_TEXT, FIRST_TOKENS = 5, "The ferry, which was late, was postponed until the next morning.", 12
LENGTHS = (16, 64, 256)
QUALITY = {"sari_paper": "SARI", "rouge_l_paper": "ROUGE-L", "length_ratio": "Length"}
QUALITY |= {"broken_words": "Broken, %", "damage": "Damage, %"}
PAUSE = 0.05  # seconds, for the last system's threads to stop spinning


def prepare(args: argparse.Namespace, scratch: Path) -> dict[str, tuple[str, dict[str, Any]]]:
    """Each system's kind and settings, with its files made."""
    common = {"device": args.device, "dtype": args.dtype, "batch_size": args.batch_size}
    ours = common | {"model": args.model, "backend": "torch"}
    peer = args.peer or str(scratch / "peer")
    if not args.peer:
        for kind in (AutoModelForSeq2SeqLM, AutoTokenizer):
            kind.from_pretrained(PEER_MODEL).save_pretrained(peer)
    systems = {TORCH: ("editcl", ours), GENERATE: ("generate", common | {"model": peer})}
    systems |= {f"{TORCH}, compiled ({mode})": ("editcl", ours | {"compile_mode": mode}) for mode in args.compile}
    if args.classifier:
        systems[CLASSIFIER] = ("classifier", common | {"model": args.classifier})
    if args.against:
        systems[f"{OTHER}, PyTorch"] = ("editcl", ours | {"model": args.against})
    if args.device == "cpu":
        from ctranslate2.converters import TransformersConverter

        for number, (name, model) in enumerate({ONNX: args.model, f"{OTHER}, ONNX int8": args.against}.items()):
            if model:
                if status := editcl(["export", "--model", model, "--output", folder := str(scratch / f"onnx{number}")]):
                    raise SystemExit(status)
                systems[name] = ("editcl", ours | {"model": folder, "backend": "onnx"})
                if Path(folder, "onnx/scorer.onnx").exists():
                    own = {"model": folder, "threads": torch.get_num_threads(), "batch_size": args.batch_size}
                    systems[name] = ("onnx", own)
        folder = TransformersConverter(peer).convert(str(scratch / "ct2"), quantization="int8")
        files, cores = {"model": folder, "tokenizer": f"{peer}/tokenizer.json"}, torch.get_num_threads()
        for replicas in (n for n in range(1, cores + 1) if cores % n == 0):
            settings = {"replicas": replicas, "threads": cores // replicas, "batch_size": args.batch_size}
            systems[f"{CT2}, {replicas} × {cores // replicas} threads"] = ("ctranslate2", files | settings)
    return systems


def time_starts(settings: dict[str, tuple[str, dict[str, Any]]]) -> dict[str, tuple[float, float]]:
    """The median seconds from a new process to its first result, and its peak memory, for those that start quickly."""
    settings = {name: own for name, own in settings.items() if own[0] in ("onnx", "ctranslate2")}
    if ONNX in settings:
        settings[COMMAND] = ("command", {"model": settings[ONNX][1]["model"]})
    starts: dict[str, list[Process]] = {name: [] for name in settings}
    for _, (name, (kind, own)) in itertools.product(range(STARTS), settings.items()):
        starts[name].append(Process(kind, own, FIRST_TEXT, FIRST_TOKENS))
        starts[name][-1].close()
    return {
        name: (statistics.median(one.first_result for one in own), max(one.first_memory for one in own))
        for name, own in starts.items()
    }


def take_turns(systems: dict[str, Process], jobs: Sequence[list[str]], tokenizer: Any = None) -> dict[str, list[dict]]:
    """Each system's answer to each job. With a tokenizer, the peers write as many tokens as the first system."""
    answers: dict[str, list[dict]] = {name: [] for name in systems}
    for job in jobs:
        lengths = None
        for name, system in systems.items():
            time.sleep(PAUSE)
            answers[name].append(system(job, lengths))
            if tokenizer and not lengths:
                lengths = [len(tokenizer.encode(text)) for text in answers[name][-1]["outputs"]]
    return answers


def texts_of_length(sources: Sequence[str], tokenizer: Any, tokens: int, count: int) -> Iterator[list[str]]:
    """Running text, cut to this many tokens."""
    for start in range(count):
        running = " ".join(itertools.islice(itertools.cycle(sources), 20 * start, 20 * start + tokens // 4))
        ids = tokenizer.encode(running, add_special_tokens=False, truncation=True, max_length=tokens - 2)
        yield [tokenizer.decode(ids, skip_special_tokens=True) + "."]


def measure(args: argparse.Namespace, systems: dict[str, Process], rows: list[dict], tokenizer: Any) -> dict[str, dict]:
    sources = list(dict.fromkeys(row["source"] for row in rows))
    texts = random.Random(0).sample(sources, min(len(sources), args.batched or len(sources)))
    singles, rounds = (
        [[text] for text in texts[: args.singles]],
        [texts[at :: args.rounds] for at in range(args.rounds)],
    )
    forced, wanted = None if args.peer else tokenizer, set(texts)
    rows = [row for row in rows if row["source"] in wanted]
    take_turns(systems, [texts[-2 * args.batch_size :]], forced)
    # CUDA graphs are recorded once for each shape.
    take_turns({name: systems[name] for name in systems if "compiled" in name}, [*singles, *rounds] * 3)
    alone, together = take_turns(systems, singles, forced), take_turns(systems, rounds, forced)
    growth = {n: take_turns(systems, list(texts_of_length(texts, tokenizer, n, 3)), tokenizer) for n in LENGTHS}

    found = {}
    for name, system in systems.items():
        times = [1000 * answer["seconds"] for answer in alone[name]]
        outputs = dict(zip(sum(rounds, []), sum((answer["outputs"] for answer in together[name]), []), strict=True))
        found[name] = {
            "median": statistics.median(times),
            "slow": np.percentile(times, 95),
            "rate": len(texts) / sum(answer["seconds"] for answer in together[name]),
            "memory": growth[LENGTHS[-1]][name][-1]["memory"],
            "start": system.first_result,
            "outside": 1 - sum(answer["in_graph"] for answer in alone[name]) / (sum(times) / 1000),
            "growth": [1000 * statistics.median(answer["seconds"] for answer in growth[n][name]) for n in LENGTHS],
            "unlike": sum(a["outputs"] != [outputs[text]] for (text,), a in zip(singles, alone[name], strict=True)),
        }
        if "EditCL" in name or (args.peer and name != CLASSIFIER):
            edited = [outputs[row["source"]] for row in rows]
            found[name] |= score([row["source"] for row in rows], edited, list(map(references, rows)), QUALITY)
    return found


def describe(found: dict[str, dict], starts: dict[str, tuple[float, float]]) -> Iterator[str]:
    header = ["System", "Median, ms", "95th percentile, ms", "Sentences/s in batches", "Peak memory, MB"]
    header += ["First result, s", f"{' / '.join(map(str, LENGTHS))} tokens, ms", *QUALITY.values()]
    lines = []
    for name, row in found.items():
        cells = [name, *"{median:.1f} {slow:.0f} {rate:.1f} {memory:.0f} {start:.1f}".format_map(row).split()]
        cells.append(" / ".join(f"{value:.0f}" for value in row["growth"]))
        cells += [f"{row[key]:.{1 + (key == 'length_ratio')}f}" if key in row else "" for key in QUALITY]
        lines.append(cells)
    yield from (markdown_table(header, lines), "")
    pairs = [(ONNX, CT2), (ONNX, CLASSIFIER), (TORCH, GENERATE), (TORCH, CLASSIFIER)]
    pairs += [(TORCH, f"{OTHER}, PyTorch"), (ONNX, f"{OTHER}, ONNX")]
    for ours, peer in pairs:
        if ours in found and (settings := [row for name, row in found.items() if name.startswith(peer)]):
            single = min(row["median"] for row in settings) / found[ours]["median"]
            batches = found[ours]["rate"] / max(row["rate"] for row in settings)
            yield f"- {ours} against {peer} at its best: {single:.1f} times for one sentence, {batches:.1f} in batches"
    if COMMAND in starts:
        (seconds, memory), (peer_seconds, peer_memory) = starts[COMMAND], min(v for n, v in starts.items() if CT2 in n)
        yield (
            f"- One run of {COMMAND}: {seconds:.2f} s and {memory:.0f} MB, which is {seconds / peer_seconds:.1f} times "
            f"CTranslate2's {peer_seconds:.2f} s (and {peer_memory:.0f} MB)"
        )
        yield f"- Time outside the graph, for one sentence: {found[ONNX]['outside']:.0%}"
    yield "- Outputs that differ alone and in a batch: " + "; ".join(f"{n} {row['unlike']}" for n, row in found.items())


def plot(found: dict[str, dict], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.8), layout="constrained")
    growth, rates = figure.subplots(1, 2)
    for name, row in found.items():
        (line,) = growth.plot(LENGTHS, row["growth"], "o-" if "EditCL" in name else "s--")
        bars = rates.barh(name.replace("int8, ", "int8,\n"), row["rate"], color=line.get_color())
        rates.bar_label(bars, fmt="%.0f", padding=3)
    growth.set(xscale="log", yscale="log", xlabel="Tokens in the text", ylabel="Milliseconds", title="One text")
    growth.set_xticks(LENGTHS, map(str, LENGTHS))
    growth.set_xticks([], minor=True)
    rates.set(xlabel="Sentences a second", title="Batches", xmargin=0.12)
    rates.invert_yaxis()
    figure.savefig(file, dpi=110)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--model", default=editcl_hf.DEFAULT_MODEL)
    parser.add_argument("--peer", help="a folder with t5-small fine-tuned on the data, such as Table 4's AR row")
    parser.add_argument("--classifier", default=CLASSIFIER_MODEL, help="the token classifier's encoder; '' for none")
    parser.add_argument("--against", help="another EditCL model to time beside it")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--singles", type=int, default=100, help="sentences to time one by one")
    parser.add_argument("--batched", type=int, help="sentences to time in batches, and to score; default: all")
    parser.add_argument("--rounds", type=int, default=3, help="the turns that each system takes at those")
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--compile", nargs="*", default=[], help="torch.compile modes; reduce-overhead is CUDA graphs")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--into", type=Path, help="a page whose part named speed, or gpu, is replaced")
    args = parser.parse_args(argv)
    compileall.compile_dir(Path(editcl_hf.__file__).parent, quiet=1)  # As pip does for the peers.

    rows, tokenizer = load_data(args.data, args.split).to_list(), AutoTokenizer.from_pretrained(args.model)
    with tempfile.TemporaryDirectory() as scratch:
        settings = prepare(args, Path(scratch))
        starts = time_starts(settings)
        systems = {name: Process(kind, own, FIRST_TEXT, FIRST_TOKENS) for name, (kind, own) in sorted(settings.items())}
        try:
            found = measure(args, systems, rows, tokenizer)
        finally:
            for system in systems.values():
                system.close()
    hardware = torch.cuda.get_device_name() if "cuda" in args.device else f"{torch.get_num_threads()} CPU threads"
    print(f"{hardware}, {args.dtype}, {args.singles} single sentences, batches of up to {args.batch_size}\n")
    for name in found.keys() & starts.keys():
        found[name]["start"] = starts[name][0]
    print(text := "\n".join(describe(found, starts)))
    write_part(args.into, "speed" if args.device == "cpu" else "gpu", text)
    if args.plot:
        plot(found, args.plot)


if __name__ == "__main__":
    main()
