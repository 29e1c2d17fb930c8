"""Measure a model with all three modes on the test sets, and print the tables of its card.

python training/release/report.py --data_dir data --parts examples --into docs/examples.md
"""

import argparse
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from transformers import pipeline

from editcl_hf import DEFAULT_MODEL
from editcl_hf.cli import main as editcl
from editcl_hf.data import load_corpus, references
from editcl_hf.data.inputs import edit_distinct
from editcl_hf.data.marked import read_marked
from editcl_hf.data.schema import leak_key
from editcl_hf.metrics import score
from editcl_hf.metrics.pages import write_part
from editcl_hf.saved.card import markdown_table
from editcl_hf.text.readability import ari, grade
from editcl_hf.text.sentences import split_sentences

TEXTS = Path(__file__).parent / "texts"
SOUND = ["length_ratio", "broken_words", "damage", "fluency_gap"]


class Corpus:
    def __init__(self, editor: Any, sources: list[str], references: list[list[str]], mode: str) -> None:
        self.editor, self.sources, self.references, self.mode = editor, sources, references, mode

    @classmethod
    def load(cls, editor: Any, args: argparse.Namespace, name: str) -> "Corpus":
        rows = load_corpus(name, args.data_dir / name, args.split).to_list()
        return cls(editor, [row["source"] for row in rows], list(map(references, rows)), rows[0]["mode"])

    def edit(self, **options: Any) -> list[str]:
        return [result["edited_text"] for result in edit_distinct(self.editor, self.sources, mode=self.mode, **options)]

    def score(self, outputs: list[str], metrics: Sequence[str]) -> dict[str, float]:
        scores = score(self.sources, outputs, self.references, metrics)
        return {metric: scores[metric] for metric in metrics}


def table(title: str, rows: Mapping[str, Mapping[str, float]]) -> str:
    columns = list(dict.fromkeys(column for scores in rows.values() for column in scores))
    formats = {"length_ratio": ".2f", "pcc": ".2f", "fluency_gap": "+.2f"}
    lines = []
    for name, scores in rows.items():
        cells = [format(scores[column], formats.get(column, ".1f")) if column in scores else "" for column in columns]
        lines.append([name, *cells])
    return markdown_table([title, *columns], lines)


def untrained(sources: Sequence[str], labelled: Path) -> list[int]:
    """MSR and the marked sentences both draw on the Open American National Corpus, so a few sentences are in both."""
    files = (labelled / f"{name}.jsonl" for name in ("judged", "unjudged", "calibration"))
    known = {leak_key(row["source"]) for file in files for row in read_marked(file, "train")}
    sentences = ([text, *(text[start:end] for start, end in split_sentences(text))] for text in sources)
    return [number for number, own in enumerate(sentences) if known.isdisjoint(map(leak_key, own))]


def compression(editor: Any, args: argparse.Namespace) -> Iterator[str]:
    msr, metrics = Corpus.load(editor, args, "msr"), ["sari_paper", "rouge_l_paper", *SOUND]
    rows = {
        "Copy the input": msr.score(msr.sources, metrics[:-1]),
        "Default settings": msr.score(msr.edit(), metrics),
    }
    for ratio in (0.72, 0.7, 0.5):
        outputs = msr.edit(ratio=ratio, min_score=0)
        near = [abs(len(out) / len(source) - ratio) <= 0.1 for source, out in zip(msr.sources, outputs, strict=True)]
        name = f"`ratio={ratio}, min_score=0`"
        rows[name] = msr.score(outputs, metrics[:-1]) | {"% within 0.1": 100 * float(np.mean(near))}
        if ratio == 0.72:
            fresh = untrained(msr.sources, args.data_dir / "labelled")
            own = Corpus(editor, [msr.sources[i] for i in fresh], [msr.references[i] for i in fresh], msr.mode)
            title = f"The same, on the {len(set(own.sources))} sources that share no sentence with training"
            rows[title] = own.score([outputs[i] for i in fresh], metrics[:-1])
    yield table("MSR", rows)

    rows = {}
    for name in ("speech", "manuals", "legal"):
        sources = (TEXTS / f"{name}.txt").read_text(encoding="utf-8").splitlines()
        corpus = Corpus(editor, sources, [[source] for source in sources], "compress")
        rows[name] = corpus.score(corpus.edit(), SOUND)
    yield table("Other text, against its own source", rows)


def headlines(editor: Any, args: argparse.Namespace) -> Iterator[str]:
    google = Corpus.load(editor, args, "google_compression")
    systems = {"Copy the input": google.sources, "Default settings": google.edit()}
    systems["`ratio=0.45, min_score=0`"] = google.edit(ratio=0.45, min_score=0)
    yield table("Google", {name: google.score(texts, ["word_f1", *SOUND[:-1]]) for name, texts in systems.items()})


def simplification(editor: Any, args: argparse.Namespace) -> Iterator[str]:
    asset, turk = (Corpus.load(editor, args, name) for name in ("asset", "turkcorpus"))
    metrics = ["sari_easse", "ari", *SOUND]
    asked = [grade(references[0]) for references in asset.references]
    inputs = [{"text": text, "grade": wanted} for text, wanted in zip(asset.sources, asked, strict=True)]
    graded = [result["edited_text"] for result in editor(inputs, mode="simplify")]
    rows = {
        "Copy the input": asset.score(asset.sources, [*metrics[:-1], "ari_accuracy", "pcc"]),
        "No grade given": asset.score(asset.edit(), metrics),
        "The first reference's grade": asset.score(graded, [*metrics[:-1], "ari_accuracy", "pcc"]),
    }
    rows |= {f"`grade={wanted}`": asset.score(asset.edit(grade=wanted), metrics[:-1]) for wanted in (3, 6, 9)}
    columns = [*metrics, "ari_accuracy", "pcc"]
    yield table("ASSET", {name: {c: scores[c] for c in columns if c in scores} for name, scores in rows.items()})
    systems = {"Copy the input": turk.sources, "No grade given": turk.edit()}
    yield table("TurkCorpus", {name: turk.score(texts, metrics[:-1]) for name, texts in systems.items()})
    if args.plot:
        plot_grades(asked, list(map(ari, graded)), args.plot)


def backends(editor: Any, args: argparse.Namespace) -> Iterator[str]:
    """What ONNX Runtime changes, and how often a text comes out otherwise when it is edited alone."""
    editors = {"PyTorch": editor}
    with tempfile.TemporaryDirectory() as scratch:
        for precision in ("fp32", "int8"):
            folder = f"{scratch}/{precision}"
            if status := editcl(["export", "--model", args.model, "--output", folder, "--precision", precision]):
                raise SystemExit(status)
            editors[f"ONNX {precision}"] = pipeline("text-editing", model=folder, device="cpu", backend="onnx")
        for title, name, metric in (("MSR", "msr", "sari_paper"), ("ASSET", "asset", "sari_easse")):
            corpus, rows, first = Corpus.load(editor, args, name), {}, None
            for backend in editors:
                corpus.editor = editors[backend]
                outputs = corpus.edit()
                by_source = dict(zip(corpus.sources, outputs, strict=True))
                first = first or by_source
                rows[backend] = corpus.score(outputs, [metric, *SOUND[:-1]]) | {
                    "% unlike PyTorch": unlike(by_source, first)
                }
                if "int8" in backend:
                    alone = {text: corpus.editor(text, mode=corpus.mode)["edited_text"] for text in by_source}
                    rows[backend]["% unlike alone"] = unlike(by_source, alone)
            yield table(title, rows)


def unlike(ours: Mapping[str, str], theirs: Mapping[str, str]) -> float:
    return 100 * sum(ours[source] != theirs[source] for source in ours) / len(ours)


def plot_grades(asked: list[int], reached: list[float], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5, 4), layout="constrained")
    axes, grades = figure.subplots(), sorted(set(asked))
    axes.plot([2, 12], [2, 12], color="grey", linestyle="--", label="exactly as asked")
    groups = [[value for wanted, value in zip(asked, reached, strict=True) if wanted == one] for one in grades]
    axes.boxplot(groups, positions=grades, showfliers=False)
    axes.set(xlabel="Grade asked", ylabel="ARI reached", title="ASSET, asked for each first reference's grade")
    axes.legend(loc="upper left")
    figure.savefig(file, dpi=110)


def examples(editor: Any, args: argparse.Namespace) -> Iterator[str]:
    sources = (TEXTS / "varied.txt").read_text(encoding="utf-8").splitlines()
    modes = {mode: editor(sources, mode=mode) for mode in ("compress", "headline", "simplify")}
    for i, source in enumerate(sources):
        yield "\n".join(
            [f"{i + 1}. {source}", *(f"    - {mode}: {out[i]['edited_text']}" for mode, out in modes.items())]
        )


def main() -> None:
    parts = {part.__name__: part for part in (compression, headlines, simplification, backends, examples)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--plot", type=Path, help="draw the grade asked against the grade reached")
    parser.add_argument("--into", type=Path, help="a page in which each of these parts is replaced")
    args = parser.parse_args()
    editor = pipeline("text-editing", model=args.model)
    for name in args.parts:
        print(text := "\n\n".join(parts[name](editor, args)), end="\n\n", flush=True)
        write_part(args.into, name, text)


if __name__ == "__main__":
    main()
