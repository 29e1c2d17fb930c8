"""Where the bundled model lies."""

from pathlib import Path

DEFAULT_MODEL = str(Path(__file__).parent / "pretrained" / "v2")
