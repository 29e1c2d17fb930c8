from types import SimpleNamespace

import pytest

from editcl_hf.cli import main


@pytest.fixture
def editcl(capsys, tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder."""

    def run(*argv):
        status = main(list(map(str, argv)))
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    monkeypatch.chdir(tmp_path)
    return run
