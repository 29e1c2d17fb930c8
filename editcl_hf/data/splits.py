"""The names that train, dev and test go by in files and on the Hub."""

from pathlib import Path

SPLIT_NAMES = {"train": ("train",), "dev": ("dev", "valid", "validation", "val", "tune"), "test": ("test",)}


class MissingSplitError(ValueError):
    """The data has no such split."""


def find_split(folder: Path, split: str, *patterns: str) -> Path:
    """The first file in the folder that fits a pattern, in which `{}` stands for any name of the split."""
    for pattern in patterns:
        for name in SPLIT_NAMES[split]:
            if (file := folder / pattern.format(name)).is_file():
                return file
    expected = " or ".join(pattern.format(split) for pattern in patterns)
    raise MissingSplitError(f"{folder} has no {split} split: expected a file named like {expected}")
