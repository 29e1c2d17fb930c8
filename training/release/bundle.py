"""Make a trained model the package's default one.

python training/release/bundle.py runs/default
"""

import json
import sys
from pathlib import Path

from tokenizers import Tokenizer

from editcl_hf import DEFAULT_MODEL
from editcl_hf.saved.release import write_signpost

LIMIT = 45_000_000
FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
CODE_KEYS = ("auto_map", "custom_pipelines")


def main(run: Path) -> None:
    files = {name: (run / name).read_bytes() for name in FILES}
    # Inside the package the model needs no copy of the code, so the config must not point to one.
    config = {key: value for key, value in json.loads(files["config.json"]).items() if key not in CODE_KEYS}
    files["config.json"] = (json.dumps(config, indent=2, sort_keys=True) + "\n").encode()
    files["tokenizer.json"] = Tokenizer.from_buffer(files["tokenizer.json"]).to_str().encode()  # Half is indentation.
    if (size := sum(map(len, files.values()))) > LIMIT:
        sys.exit(f"{run} has {size:,} bytes, and the limit is {LIMIT:,}: was it saved with --int8?")
    folder = Path(DEFAULT_MODEL)
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    write_signpost(folder.parent)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
