"""Train and score the rows of one of the paper's tables, and write the table. Run it again to resume.

python training/paper/run_table.py training/paper/tables/table4.yaml --data_dir data --output_dir runs/msr --seeds 1 2 3

Any other flag is one of `editcl train`, and holds for every row. A row's own settings come after it. Tables that are
given one --output_dir share the rows that they have in common.
"""

import argparse
import json
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from table_rows import Experiment, read_plan

from editcl_hf.data import references
from editcl_hf.imitation.recipe import read_recipe
from editcl_hf.imitation.stages import suit_varying_shapes
from editcl_hf.metrics import METRICS, paired_bootstrap, score
from editcl_hf.saved.card import markdown_table

Runs = dict[str, dict[int, dict[str, Any]]]  # Each row's findings under each seed.
DIGITS = {"pcc": 2, "length_ratio": 2, "correlation": 2, "actions": 2, "updates": 0}


def score_runs(table: dict, runs: Runs, rows: list[dict[str, Any]], lower: bool = False) -> Runs:
    """The runs after two that need no model, with their scores, and their gaps to the last over the same seeds."""

    def cased(texts: Sequence[str]) -> list[str]:
        return [text.lower() if lower else text for text in texts]

    sources, wanted = cased([row["source"] for row in rows]), [cased(references(row)) for row in rows]
    shortened = [" ".join(words[: round(0.8 * len(words))]) for words in map(str.split, sources)]
    last, main = list(runs.values())[-1], table["metrics"][0]
    plain = {"Copy the input": sources, "First 80% of words": shortened}
    scored: Runs = {}
    for name, seeds in ({name: {min(last): {"outputs": texts}} for name, texts in plain.items()} | runs).items():
        common, gap = sorted({*seeds} & {*last}), None
        if common and seeds is not last:
            ours, theirs = (cased([text for seed in common for text in of[seed]["outputs"]]) for of in (seeds, last))
            gap = paired_bootstrap(sources * len(common), ours, theirs, wanted * len(common), [main])[main]
        scored[name + ", lower-cased" * lower] = {
            seed: {key: value for key, value in run.items() if key != "outputs"}
            | score(sources, cased(run["outputs"]), wanted, table["metrics"])
            | {"gap": gap}
            for seed, run in seeds.items()
        }
    return scored


def describe(table: dict, scored: Runs, against: str) -> Iterator[str]:
    """The table as Markdown: the mean over seeds, and its standard deviation where there are several."""

    def cell(values: list[Any], digits: int) -> str:
        if None in values:
            return ""
        spread = f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else ""
        return f"{statistics.mean(values):.{digits}f}{spread}"

    columns = [*table["columns"], "updates", "actions"]
    header = ["System", *columns, f"{table['metrics'][0]} less that of {against}"]
    lines = []
    for name, seeds in scored.items():
        cells = [cell([run.get(key) for run in seeds.values()], DIGITS.get(key, 1)) for key in columns]
        gap = next(iter(seeds.values()))["gap"]
        cells.append("" if gap is None else "{:+.1f} [{:+.1f}, {:+.1f}]".format(*gap))
        lines.append([name, *cells])
    yield from (f"# {table['title']}", "", markdown_table(header, lines), "")
    yield f"- Scored on the {table['split']} split. The last column has a 95% paired bootstrap interval over sources."
    yield "- updates: to the lowest dev loss. actions: the mean number of iterations that changed a text."
    yield from (f"- {name}: {METRICS[name].variant}" for name in table["metrics"])


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("table", type=Path)
    parser.add_argument("--output_dir", type=Path, required=True)
    parser.add_argument("--recipe", type=Path, help="in place of the table's own")
    parser.add_argument("--split", choices=["dev", "test"], help="in place of the table's own")
    parser.add_argument("--decoding", type=Path, metavar="RECIPE", help="edit with this recipe's decoding settings")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--rows", nargs="+", help="train only these, for example to run several side by side")
    args, flags = parser.parse_known_args(argv)
    suit_varying_shapes()
    table = read_plan(args.table)
    table["split"] = args.split or table["split"]
    if unknown := set(args.rows or ()) - set(table["show"]):
        parser.error(f"the table has no row {unknown.pop()!r}: it has {', '.join(table['show'])}")

    recipe = read_recipe(str(args.recipe or table["recipe"]))
    experiment = Experiment(table, recipe, args.output_dir, flags, args.decoding)
    rows = experiment.scored_rows()
    runs: Runs = {}
    for name in table["show"]:
        for seed in args.seeds:
            if name in (args.rows or [name]):
                experiment.run(name, seed, rows)
            if (file := experiment.outputs_file(name, seed)).exists():
                runs.setdefault(name, {})[seed] = json.loads(file.read_text(encoding="utf-8"))
    scored = score_runs(table, runs, rows)
    if table.get("lower_cased_too"):
        scored |= score_runs(table, runs, rows, lower=True)
    text = "\n".join(describe(table, scored, list(runs)[-1])) + "\n"
    name = args.table.stem + (f"-{args.split}" if args.split else "") + experiment.suffix
    (args.output_dir / f"{name}.md").write_text(text, encoding="utf-8")
    (args.output_dir / f"{name}.json").write_text(json.dumps(scored), encoding="utf-8")
    print(text)


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError) as error:
        raise SystemExit(f"run_table.py: {error}") from None
