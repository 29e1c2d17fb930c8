"""The manual's Python examples give what they quote, and its links lead somewhere.

The Hub page's example needs a Hub, so saved/pushes.py runs it.
"""

import ast
import re
import shlex
from pathlib import Path

import pytest

from editcl_hf.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("model_cards/*.md"))]
EXAMPLES = {
    page.stem: re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL) for page in PAGES
}


def run_and_check(code):
    """An expression on its own is followed by its value in a comment, where `...` stands for any text.

    The comment is on the same line or the next. Only a call that is made for its effect goes without one.
    """
    names, lines = {}, [*code.splitlines(), ""]
    for statement in ast.parse(code).body:
        if not isinstance(statement, ast.Expr):
            exec(ast.unparse(statement), names)
            continue
        value = eval(ast.unparse(statement), names)
        rest = lines[statement.end_lineno - 1].encode()[statement.end_col_offset :].decode()
        comment = (rest or lines[statement.end_lineno]).strip()
        if comment.startswith("# "):
            quoted = ".*".join(map(re.escape, comment[2:].replace("'", '"').split("...")))
            assert re.fullmatch(quoted, repr(value).replace("'", '"')), (comment, value)
        else:
            assert value is None or ast.unparse(statement) == "trainer.train()", (ast.unparse(statement), value)


def test_a_misquoted_value_is_noticed():
    run_and_check("1 / 3  # 0.33...\n['a']\n# ['a']")
    for code in ("1 / 3  # 0.34...", "['a']\n# ['b']", "1 / 3"):
        with pytest.raises(AssertionError):
            run_and_check(code)


@pytest.mark.parametrize("page", [page for page, blocks in EXAMPLES.items() if blocks and page != "hub"])
def test_the_examples_give_what_they_quote(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pairs.csv").write_text("source,target\nThe old ferry left at noon.,The ferry left.\n")
    Path("dev.csv").write_text("source,target\nThe new bus left at one.,The bus left.\n")
    Path("notes.csv").write_text("before,after\nIt is very late.,It is late.\n")
    Path("corpora/msr").mkdir(parents=True)
    for split in ("train", "dev", "test"):
        Path(f"corpora/msr/{split}.src").write_text(f"The {split} set is very small.\n")
        Path(f"corpora/msr/{split}.tgt").write_text(f"The {split} set is small.\n")
    run_and_check("\n".join(EXAMPLES[page]))


def test_the_readme_quotes_what_the_model_says(capsys):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    command, printed = re.search(r'\./run (edit .+?)\n.+?The first prints "(.+?)"', readme, re.DOTALL).groups()
    main(shlex.split(command))
    assert capsys.readouterr().out == printed + "\n"


def table_rows(page):
    lines = (ROOT / page).read_text(encoding="utf-8").splitlines()
    return [[cell.strip(" *") for cell in line.split("|")[1:-1]] for line in lines if line.startswith("| ")]


def test_the_readmes_figures_are_those_of_the_pages_that_measure_them():
    def first(page, name):
        return next(row[1:] for row in table_rows(page) if row[0].startswith(name))

    for settings in ("`compress`", "`compress`, `ratio=0.6`", "`headline`", "`simplify`"):
        edited, length, _, _, faulty, _ = first("model_cards/default.md", settings)
        assert first("README.md", settings) == [faulty.partition("*")[0], edited, length]
    for backend in ("ONNX int8", "PyTorch"):
        median, _, rate, *_ = first("docs/speed.md", f"EditCL, {backend}")
        assert [int(cell.split()[0]) for cell in first("README.md", backend)] == [
            round(float(median)),
            round(float(rate)),
        ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_their_headings_exist(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
