"""The manual's Python examples run as quoted, and its links lead somewhere. saved/pushes.py runs the Hub page's."""

import re
import shlex
from pathlib import Path

import comma_pairs
import pytest

from editcl_hf.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("model_cards/*.md"))]
EXAMPLES = {
    page.stem: re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL) for page in PAGES
}


@pytest.mark.parametrize("page", [page for page, blocks in EXAMPLES.items() if blocks and page != "hub"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pairs.csv").write_text("source,target\nThe old ferry left at noon.,The ferry left.\n")
    Path("notes.csv").write_text("before,after\nIt is very late.,It is late.\n")
    Path("corpora/msr").mkdir(parents=True)
    for split in ("train", "dev", "test"):
        Path(f"corpora/msr/{split}.src").write_text(f"The {split} set is very small.\n")
        Path(f"corpora/msr/{split}.tgt").write_text(f"The {split} set is small.\n")
    monkeypatch.setattr("sys.argv", ["comma_pairs.py", "corpora/msr", "my-pairs"])
    comma_pairs.main()
    exec("\n".join(EXAMPLES[page]), {})


def test_the_readme_quotes_what_the_model_says(capsys):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    command, printed = re.search(r'\./run (edit .+?)\n.+?The first prints "(.+?)"', readme, re.DOTALL).groups()
    main(shlex.split(command))
    assert capsys.readouterr().out == printed + "\n"

    code, quotes = re.subn(r'^(.+)  # (".+")$', r"said.append((\1, \2))", EXAMPLES["README"][0], flags=re.MULTILINE)
    exec(code, {"said": (said := [])})
    assert quotes == 2 and [actual for actual, _ in said] == [quoted for _, quoted in said]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_their_headings_exist(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
