import pytest

from editcl_hf.cli.loading import load_editor, load_quickest


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (None, "holds no EditCL model: it has no config.json"),
        ('{"model_type": "bert"}', "holds no EditCL model: its model_type is 'bert'"),
        ("{", "found no EditCL model"),
        ('{"model_type": "editcl"}', "could not be loaded"),
    ],
)
@pytest.mark.parametrize("load", [load_editor, load_quickest])
def test_a_folder_without_a_model(tmp_path, config, message, load):
    if config:
        (tmp_path / "config.json").write_text(config)
    with pytest.raises((ValueError, OSError), match=message) as error:
        load(str(tmp_path), None)
    assert "\n" not in str(error.value)


def test_a_missing_folder(tmp_path):
    with pytest.raises(FileNotFoundError, match="no such folder"):
        load_editor(str(tmp_path / "missing"), None)


@pytest.mark.parametrize("device", ["gpu", "cuda:99", "99", "meta"])
def test_an_unknown_device(tmp_path, device):
    (tmp_path / "config.json").write_text('{"model_type": "editcl"}')
    with pytest.raises(ValueError, match=f"the device '{device}' is unknown or not available"):
        load_editor(str(tmp_path), device)
