import io
import tarfile

import pytest

from editcl_hf.data import load_corpus


def test_msr_reads_alike_raw_and_line_aligned(tmp_path):
    (tmp_path / "valid.tsv").write_bytes(
        '\ufeff1_2\tNews\t" It is raining now. ||| It rains.\t0\t1\t6\tGood ||| Rain.\t1\t1\t7\tFair\r\n'.encode()
    )
    (tmp_path / "test.src").write_text('" It is raining now. \n' * 2)
    (tmp_path / "test.tgt").write_text(" It rains.\nRain.\n")
    expected = [{"source": '" It is raining now.', "target": t, "mode": "compress"} for t in ("It rains.", "Rain.")]
    assert load_corpus("msr", tmp_path, "dev").to_list() == load_corpus("msr", tmp_path, "test").to_list() == expected


@pytest.mark.parametrize("name, stem", [("asset", "asset.valid"), ("turkcorpus", "tune.truecase.detok")])
def test_the_tuning_set_is_cut_into_train_and_dev(tmp_path, name, stem):
    for suffix, prefix in [("orig", "s"), ("simp.0", "a"), ("simp.1", "b")]:
        (tmp_path / f"{stem}.{suffix}").write_text("\n".join(f"{prefix}{i}" for i in range(2000)))
    train, dev = (load_corpus(name, tmp_path, split) for split in ("train", "dev"))
    assert (len(train), len(dev)) == (3400, 300)
    assert train[-1] == {"source": "s1699", "target": "b1699", "mode": "simplify"}
    assert dev[0] == {"source": "s1700", "target": "a1700", "references": ["a1700", "b1700"], "mode": "simplify"}


def test_onestopenglish_runs_from_hard_to_easy_without_repeats(tmp_path):
    (tmp_path / "ADV-ELE.txt").write_text("We cant  proceed.\nWe stop.\n*******\n")
    (tmp_path / "ADV-INT.txt").write_text("We cant proceed.\nWe stop.\n*******\n")
    (tmp_path / "ELE-INT.txt").write_text("Easy.\nHarder.\n*******\n")
    pairs = load_corpus("onestopenglish", tmp_path, "train").to_dict()
    assert (pairs["source"], pairs["target"]) == (["We can't proceed.", "Harder."], ["We stop.", "Easy."])


def test_wikisplit_and_wiki_manual(tmp_path):
    (tmp_path / "tune.tsv").write_text("Al ran , then sat .\tAl ran . <::::> Then he sat .\n")
    (tmp_path / "wiki_manual-train.json").write_text(
        '{"source": "Al ran, then sat.", "target": "Al ran. Then he sat."}'
    )
    expected = [{"source": "Al ran, then sat.", "target": "Al ran. Then he sat.", "mode": "simplify"}]
    for name in ("wikisplit", "wiki_manual"):
        assert load_corpus(name, tmp_path, "train").to_list() == expected


def test_mlqe_pe_is_read_from_its_archive(tmp_path):
    with tarfile.open(tmp_path / "ro-en-test.tar.gz", "w:gz") as archive:
        for suffix, text in [("src", "Plouă ."), ("mt", "Rains ."), ("pe", "It rains ."), ("hter", "0.3")]:
            member = tarfile.TarInfo(f"ro-en-test20/test20.{suffix}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    assert load_corpus("mlqe_pe", tmp_path, "test").to_list() == [
        {"source": "Plouă .", "target": "It rains .", "draft": "Rains .", "mode": "post_edit"}
    ]


@pytest.mark.parametrize(
    "name, split, message",
    [
        ("mrs", "train", "unknown corpus 'mrs'; the corpora are msr, "),
        ("wiki_manual", "test", "wiki_manual has no test split, only train, dev"),
        ("msr", "dev", "expected a file named like dev.src or dev.tsv"),
        ("mlqe_pe", "dev", "has no dev pairs"),
    ],
)
def test_mistakes(tmp_path, name, split, message):
    with pytest.raises(ValueError, match=message):
        load_corpus(name, tmp_path, split)


@pytest.mark.parametrize(
    "name, split, size",
    [
        ("msr", "test", 3370),
        ("google_compression", "dev", 1000),
        ("asset", "test", 359),
        ("turkcorpus", "train", 13600),
        ("onestopenglish", "train", 4277),
        ("wiki_manual", "dev", 280),
        ("mlqe_pe", "test", 2000),
    ],
)
def test_the_published_files(shared, name, split, size):
    assert len(load_corpus(name, shared / "data" / name, split)) == size
