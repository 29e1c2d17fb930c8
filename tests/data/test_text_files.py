import io
import sys

import pytest

from editcl_hf.data.text_files import open_text, read_aligned

TEXT = "Zoë’s café costs £3.\r\nNA\n\u2026 last"


def read(path):
    with open_text(path) as text:
        return text.read()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_every_encoding_gives_the_same_text(tmp_path, encoding):
    (tmp_path / "a").write_bytes(TEXT.encode(encoding))
    assert read(tmp_path / "a") == TEXT


def test_windows_1252_may_show_late_in_standard_input_which_stays_open(monkeypatch):
    text = "plain\n" * 50000 + "café"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode("cp1252"))))
    assert read("-") == text
    assert not sys.stdin.closed


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"PK\x03\x04\x14\x00\x00\x00", "not a text file"),
        (bytes(range(256)) * 4, "not a text file"),
        ("cut off".encode("utf-16")[:-1], "not valid UTF-16"),
    ],
)
def test_other_bytes_are_refused(tmp_path, content, cause):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        read(tmp_path / "a")


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(OSError, match="absent: no such file"):
        read(tmp_path / "absent")
    with pytest.raises(OSError, match="is a folder"):
        read(tmp_path)


def test_aligned_files_differ_in_length_only_by_final_blank_lines(tmp_path):
    a, b = tmp_path / "a", tmp_path / "b"
    a.write_text("one \ntwo\u2028halves\n\n\n", encoding="utf-8")
    b.write_text("1\n2")
    assert read_aligned([a, b]) == [("one", "1"), ("two\u2028halves", "2")]
    b.write_text("1\n")
    with pytest.raises(ValueError, match=r"a, line 2: .* 4 lines and .*b has 1"):
        read_aligned([a, b])
