"""Writing measured figures into a Markdown page, for the scripts that measure them."""

import re
from pathlib import Path


def write_part(page: Path | None, name: str, text: str) -> None:
    """Replace what lies between `<!-- name -->` and `<!-- /name -->`, if there is a page."""
    if page is None:
        return
    part = re.compile(f"(?<=<!-- {re.escape(name)} -->\n).*?(?=<!-- /{re.escape(name)} -->)", re.DOTALL)
    written, found = part.subn(lambda _: f"\n{text}\n\n", page.read_text(encoding="utf-8"))
    if not found:
        raise SystemExit(f"{page} has no part between <!-- {name} --> and <!-- /{name} -->")
    page.write_text(written, encoding="utf-8")
