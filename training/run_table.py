"""Train and score the rows of one of the paper's tables, and write the table. Run it again to resume.

python training/run_table.py training/tables/table4.yaml --data_dir data --output_dir runs/table4 --seeds 1 2 3

Any other flag is one of `editcl train`, and holds for every row. A row's own settings come after it.
"""

import argparse
import json
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import autoregressive
from transformers import pipeline

from editcl_hf.cli.recipe import as_flags, parse_stages, read_recipe
from editcl_hf.cli.train import RESULTS, suit_varying_shapes, train
from editcl_hf.data import add_grades, load_data
from editcl_hf.metrics import METRICS, paired_bootstrap, score
from editcl_hf.requests_editcl import input_of

OUTPUTS = "outputs.json"


def row_folder(root: Path, seed: int, name: str) -> Path:
    return root / f"seed-{seed}" / name.lower().replace(" ", "-")


def row_arguments(table: dict, recipe: dict, name: str, seed: int, root: Path, flags: Sequence[str]) -> Any:
    """A row that comes `after` another is the recipe's last stage. Under a one-stage recipe it starts afresh."""
    own, stages = dict(table["rows"][name]), recipe.get("stages", [{}])
    after = own.pop("after", None)
    own.pop("autoregressive", None)
    if after and len(stages) > 1:
        own["model_name_or_path"] = str(row_folder(root, seed, after))
    own |= {"seed": seed, "output_dir": str(row_folder(root, seed, name)), "resume_from_checkpoint": "last"}
    shared = {key: value for key, value in recipe.items() if key != "stages"} | stages[-1 if after else 0]
    return next(parse_stages([*as_flags(shared), *flags, *as_flags(own)]))


def run_row(arguments: Any, rows: list[dict[str, Any]], is_autoregressive: bool) -> None:
    args = arguments[2]
    folder = Path(args.output_dir)
    if not (folder / RESULTS).exists():
        (autoregressive.train if is_autoregressive else train)(*arguments)
    state = json.loads((folder / "trainer_state.json").read_text())
    found: dict[str, Any] = {"updates": state["best_global_step"] or state["global_step"], "actions": None}
    if is_autoregressive:
        found["outputs"] = autoregressive.rewrite(str(folder), rows, args.device)
    else:
        editor = pipeline("text-editing", model=str(folder), device=args.device)
        inputs = [input_of(row, editor.model.config) for row in rows]
        distinct = {repr(item): item for item in inputs}
        edited = dict(zip(distinct, editor(list(distinct.values()), batch_size=64), strict=True))
        results = [edited[repr(item)] for item in inputs]
        found["outputs"] = [result["edited_text"] for result in results]
        found["actions"] = statistics.mean(result["iterations"] for result in results)
    (folder / f"{OUTPUTS}.part").write_text(json.dumps(found))
    (folder / f"{OUTPUTS}.part").replace(folder / OUTPUTS)


def describe(table: dict, runs: dict[str, list[dict]], rows: list[dict[str, Any]]) -> Iterator[str]:
    """The table as Markdown: the mean over seeds, and its standard deviation where there are several."""
    sources, references = [row["source"] for row in rows], [row.get("references") or [row["target"]] for row in rows]
    shortened = [" ".join(words[: round(0.8 * len(words))]) for words in map(str.split, sources)]
    systems = {"Copy the input": [{"outputs": sources}], "First 80% of words": [{"outputs": shortened}]} | runs
    last, main = list(systems)[-1], table["metrics"][0]

    def cell(values: list[Any], digits: int) -> str:
        if None in values:
            return ""
        spread = f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else ""
        return f"{statistics.mean(values):.{digits}f}{spread}"

    header = ["System", *table["columns"], "updates", "actions", f"{main} less that of {last}"]
    yield from (f"# {table['title']}", "", f"| {' | '.join(header)} |", "|---" * len(header) + "|")
    for name, seeds in systems.items():
        scores = [score(sources, run["outputs"], references, table["metrics"]) for run in seeds]
        cells = [cell([s[key] for s in scores], 2 if key in ("pcc", "length_ratio") else 1) for key in table["columns"]]
        cells += [cell([run.get(key) for run in seeds], digits) for key, digits in (("updates", 0), ("actions", 2))]
        gap = paired_bootstrap(sources, seeds[0]["outputs"], systems[last][0]["outputs"], references, [main])[main]
        cells.append("" if name == last else "{:+.1f} [{:+.1f}, {:+.1f}]".format(*gap))
        yield f"| {name} | {' | '.join(cells)} |"
    yield from ("", "The last column is the first seed's, with a 95% paired bootstrap interval.", "")
    yield from (f"- {name}: {METRICS[name].variant}" for name in table["metrics"])


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("table", type=Path)
    parser.add_argument("--output_dir", type=Path, required=True)
    parser.add_argument("--recipe", type=Path, help="in place of the table's own")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--rows", nargs="+", help="train only these, for example to run several side by side")
    args, flags = parser.parse_known_args(argv)
    suit_varying_shapes()
    table = read_recipe(str(args.table))
    recipe = read_recipe(str(args.recipe or args.table.parent / table["recipe"]))
    if unknown := set(args.rows or ()) - set(table["rows"]):
        parser.error(f"the table has no row {unknown.pop()!r}: it has {', '.join(table['rows'])}")

    data_args = row_arguments(table, recipe, next(iter(table["rows"])), 0, args.output_dir, flags)[1]
    spec = data_args.specs(data_args.dev_data)[0]
    spec.pop("limit", None)
    rows = add_grades(load_data(spec, table["split"])).to_list()
    runs: dict[str, list[dict]] = {}
    for name, settings in table["rows"].items():
        for seed in args.seeds:
            file = row_folder(args.output_dir, seed, name) / OUTPUTS
            if not file.exists() and name in (args.rows or [name]):
                arguments = row_arguments(table, recipe, name, seed, args.output_dir, flags)
                run_row(arguments, rows, settings.get("autoregressive", False))
            if file.exists():
                runs.setdefault(name, []).append(json.loads(file.read_text()))
    text = "\n".join(describe(table, runs, rows)) + "\n"
    (args.output_dir / "table.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
