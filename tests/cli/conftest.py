from types import SimpleNamespace

import pytest
import stub_offers

from editcl_hf import EditCLForTextEditing
from editcl_hf.cli import main
from editcl_hf.cli.loading import load_editor


@pytest.fixture
def editcl(capsys, tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder."""

    def run(*argv):
        status = main(list(map(str, argv)))
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture(scope="session")
def scored_folder(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scored")
    modes = [f"mode={mode}" for mode in stub_offers.MODES]
    settings = {"decoding": stub_offers.MODES, "control_tokens": modes, "graded_modes": ["simplify"]}
    tiny("warm", scorer={"layers": [1], "size": 8}, **settings).save_pretrained(folder)
    return folder


@pytest.fixture
def scored(scored_folder, monkeypatch):
    """The folder of a tiny model with scored modes, whose offers are those of `stub_offers`."""
    monkeypatch.setattr(EditCLForTextEditing, "find_offers", stub_offers.find_offers)
    monkeypatch.setattr("editcl_hf.cli.loading.is_installed", lambda: False)  # A graph would not ask the stub.
    return scored_folder


@pytest.fixture(scope="session")
def loaded_editor(scored_folder):
    return load_editor(str(scored_folder), "cpu")


@pytest.fixture
def scored_editor(scored, loaded_editor, monkeypatch):
    """`editcl edit` uses that model, which is loaded once."""
    monkeypatch.setattr("editcl_hf.cli.edit.load_quickest", lambda *_: loaded_editor)
