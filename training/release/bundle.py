"""Make a trained model the package's default one.

python training/release/bundle.py runs/default
"""

import json
import shutil
import sys
from pathlib import Path

from editcl_hf import DEFAULT_MODEL

LIMIT = 45_000_000
FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")


def main(run: Path) -> None:
    if (size := sum((run / name).stat().st_size for name in FILES)) > LIMIT:
        sys.exit(f"{run} has {size:,} bytes, and the limit is {LIMIT:,}: was it saved with --int8?")
    folder = Path(DEFAULT_MODEL)
    folder.mkdir(exist_ok=True)
    for name in FILES:
        shutil.copyfile(run / name, folder / name)
    # Inside the package the model needs no copy of the code, so the config must not point to one.
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    del config["auto_map"], config["custom_pipelines"]
    (folder / "config.json").write_text(json.dumps(config, indent=2, sort_keys=True) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
