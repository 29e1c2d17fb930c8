"""Writing measured figures into a page of the manual."""

import re
from pathlib import Path


def write_part(page: Path, name: str, text: str) -> None:
    """Replace what lies between `<!-- name -->` and `<!-- /name -->`."""
    part = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- /{name} -->)", re.DOTALL)
    written, found = part.subn(lambda _: f"\n{text}\n\n", page.read_text(encoding="utf-8"))
    if not found:
        raise SystemExit(f"{page} has no part between <!-- {name} --> and <!-- /{name} -->")
    page.write_text(written, encoding="utf-8")
