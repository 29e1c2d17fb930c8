"""Train and score the rows of one of the paper's tables, and write the table. Run it again to resume.

python training/paper/run_table.py training/paper/tables/table4.yaml --data_dir data --output_dir runs/msr --seeds 1 2 3

Any other flag is one of `editcl train`, and holds for every row. A row's own settings come after it. Tables that are
given one --output_dir share the rows that they have in common.
"""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from side_by_side import Job, run_jobs
from table_rows import Experiment, read_plan
from table_text import Runs, describe, score_runs, variants, weigh_claims

from editcl_hf.imitation.recipe import read_recipe
from editcl_hf.imitation.stages import RESULTS, suit_varying_shapes
from editcl_hf.metrics.pages import write_part

TRIALS = 30


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("table", type=Path)
    parser.add_argument("--output_dir", type=Path, required=True)
    parser.add_argument("--recipe", type=Path, help="in place of the table's own")
    parser.add_argument("--split", choices=["dev", "test"], help="in place of the table's own")
    parser.add_argument("--decoding", type=Path, metavar="RECIPE", help="edit with this recipe's decoding settings")
    parser.add_argument(
        "--tune", type=int, nargs="?", const=TRIALS, default=0, metavar="TRIALS", help="tune each run's decoding on dev"
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--rows", nargs="+", help="train only these")
    parser.add_argument("--jobs", type=int, default=1, help="the runs that go side by side")
    parser.add_argument("--minutes", type=float, help="stop after this long, to resume later")
    parser.add_argument("--into", nargs=2, metavar=("PAGE", "PART"), help="write the table into that part of a page")
    parser.add_argument("--only", nargs=2, help=argparse.SUPPRESS)  # The row and the seed of one job.
    return parser


def jobs_for(experiment: Experiment, wanted: Sequence[tuple[str, int]], argv: Sequence[str]) -> Iterator[Job]:
    """One for each run that has no outputs yet, after any that it starts from."""
    missing = [run for run in wanted if not experiment.outputs_file(*run).exists()]
    earlier = [(before, seed) for name, seed in missing if (before := experiment.earlier_row(name))]
    untrained = [run for run in earlier if not (experiment.folder(*run) / RESULTS).exists()]
    for run in [*untrained, *wanted]:
        experiment.check_settings(*run)
    for name, seed in dict.fromkeys([*untrained, *missing]):
        before = experiment.earlier_row(name)
        needs = experiment.folder(before, seed) / RESULTS if before else None
        command = [sys.executable, __file__, *argv, "--only", name, str(seed)]
        yield Job(command, experiment.folder(name, seed) / "log.txt", needs)


def main(argv: Sequence[str] | None = None) -> None:
    parser, argv = make_parser(), sys.argv[1:] if argv is None else argv
    args, flags = parser.parse_known_args(argv)
    suit_varying_shapes()
    table = read_plan(args.table)
    table["split"] = args.split or table["split"]
    if unknown := set(args.rows or ()) - set(table["show"]):
        parser.error(f"the table has no row {unknown.pop()!r}: it has {', '.join(table['show'])}")
    if args.jobs < 1 or args.tune < 0:
        parser.error("--jobs must be 1 or more, and --tune 0 or more")
    if args.tune and table["split"] == "dev":
        parser.error("--tune would be scored on the rows that it was tuned on: add --split test")

    recipe = read_recipe(str(args.recipe or table["recipe"]))
    experiment = Experiment(table, recipe, args.output_dir, flags, args.decoding, args.tune)
    rows = experiment.scored_rows()
    if args.only:
        return experiment.run(args.only[0], int(args.only[1]), rows)
    wanted = [(name, seed) for name in args.rows or table["show"] for seed in args.seeds]
    if args.jobs == 1 and args.minutes is None:
        for run in wanted:
            experiment.run(*run, rows)
    elif failed := run_jobs(list(jobs_for(experiment, wanted, argv)), args.jobs, args.minutes):
        raise ValueError(f"{len(failed)} of the runs failed: see {', '.join(str(job.log) for job in failed)}")
    if left := [f"{name} (seed {seed})" for name, seed in wanted if not experiment.outputs_file(name, seed).exists()]:
        return print(f"The time is up. Run this again to go on with {', '.join(left)}.")

    runs: Runs = {}
    for name in table["show"]:
        for seed in args.seeds:
            if (file := experiment.outputs_file(name, seed)).exists():
                runs.setdefault(name, {})[seed] = json.loads(file.read_text(encoding="utf-8"))
    scored = score_runs(table, runs, rows)
    if table.get("lower_cased_too"):
        scored |= score_runs(table, runs, rows, lower=True)
    figures = "\n".join(describe(table, scored, weigh_claims(table, runs, rows)))
    text = "\n".join([f"# {table['title']}", "", figures, "", *variants(table), ""])
    name = args.table.stem + (f"-{args.split}" if args.split else "") + experiment.suffix
    (args.output_dir / f"{name}.md").write_text(text, encoding="utf-8")
    (args.output_dir / f"{name}.json").write_text(json.dumps(scored), encoding="utf-8")
    print(text)
    if args.into:
        write_part(Path(args.into[0]), args.into[1], figures)


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError) as error:
        raise SystemExit(f"run_table.py: {error}") from None
