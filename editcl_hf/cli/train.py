"""`editcl train`: train or fine-tune a model."""

import sys
from collections.abc import Sequence
from pathlib import Path

from ..imitation.recipe import parse_stages
from ..imitation.stages import RESULTS, suit_varying_shapes, train


def main(argv: Sequence[str]) -> None:
    suit_varying_shapes()
    for model_args, data_args, args in parse_stages(argv):
        if args.resume_from_checkpoint == "last" and Path(args.output_dir, RESULTS).exists():
            print(f"{args.output_dir} is already trained", file=sys.stderr)
        else:
            train(model_args, data_args, args)
