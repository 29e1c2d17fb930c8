"""The names that train, dev and test go by in files and on the Hub."""

from pathlib import Path

SPLIT_NAMES = {"train": ("train",), "dev": ("dev", "valid", "validation", "val", "tune"), "test": ("test",)}


class MissingSplitError(ValueError):
    """The data has no such split."""


def locate(folder: Path, published: str) -> Path:
    """The folder with a corpus's files, which may be `folder` or lie below it.

    `published` is a pattern for one of the files, from the root of their repository. `folder` may be any on that path.
    """
    parts = published.split("/")
    found = (file for start in reversed(range(len(parts))) for file in folder.glob("/".join(parts[start:])))
    return next((file.parent for file in found), folder)


def find_split(folder: Path, split: str, *patterns: str) -> Path:
    """The first file in the folder that fits a pattern, in which `{}` stands for any name of the split."""
    for pattern in patterns:
        for name in SPLIT_NAMES[split]:
            if (file := folder / pattern.format(name)).is_file():
                return file
    expected = " or ".join(pattern.format(split) for pattern in patterns)
    raise MissingSplitError(f"{folder} has no {split} split: expected a file named like {expected}")
