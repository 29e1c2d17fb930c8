"""Train an EditCL model. This is `editcl train` as a script, for `accelerate launch` and `torchrun`.

python training/run_editing.py training/recipes/research.yaml --data_dir data --output_dir runs/research
python training/run_editing.py --train_data pairs.csv --dev_data dev.csv --output_dir runs/mine
"""

import sys

from editcl_hf.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
