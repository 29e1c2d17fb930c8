import gzip
import io
import json
import tarfile
from pathlib import Path

import pytest

from editcl_hf.data import load_corpus, load_data, mix_corpora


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


def archive_of(**texts):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for suffix, text in texts.items():
            member = tarfile.TarInfo(f"ro-en-test20/test20.{suffix}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def compressions_of(*pairs):
    records = [{"graph": {"sentence": source}, "compression": {"text": target}} for source, target in pairs]
    return gzip.compress("".join(json.dumps(record, indent=2) + "\n\n" for record in records).encode())


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


TURK = "easse/resources/data/test_sets/turkcorpus/test.truecase.detok"
LEVELS = {"ADV-ELE": "Old.\nNew.\n*******\n", "ADV-INT": "", "ELE-INT": ""}
REPOSITORIES = [
    ("asset", "test", {"dataset/asset.test.orig": "Old.", "dataset/asset.test.simp.0": "New."}),
    ("turkcorpus", "test", {f"{TURK}.orig": "Old.", f"{TURK}.simp.0": "New."}),
    ("onestopenglish", "train", {f"Sentence-Aligned/{name}.txt": text for name, text in LEVELS.items()}),
    ("msr", "dev", {"data-summ/dev.src": "Old.", "data-summ/valid.tgt": "New."}),
    ("wiki_manual", "test", {"data/wiki_manual-test.json": '{"source": "Old.", "target": "New."}'}),
    ("google_compression", "test", {"data/comp-data.eval.json.gz": compressions_of(("Old.", "New."))}),
    ("disfl_qa", "dev", {"dev.json": '{"5a": {"original": "New.", "disfluent": "Old. "}}'}),
    ("jfleg", "test", {"test/test.src": "Old . ", "test/test.spellchecked.src": "No", "test/test.ref0": "New . "}),
    (
        "mlqe_pe",
        "test",
        {
            "data/post-editing/test/ro-en-test.tar.gz": archive_of(src="Old.", mt="Draft.", pe="New."),
            "data/direct-assessments/test/ro-en-test.tar.gz": archive_of(tsv="scores"),
        },
    ),
]


@pytest.mark.parametrize(("name", "split", "files"), REPOSITORIES, ids=[case[0] for case in REPOSITORIES])
def test_a_corpus_is_found_from_any_folder_of_its_repository_that_leads_to_it(tmp_path, name, split, files):
    write(tmp_path, files)
    for folder in Path(next(iter(files))).parents:
        [row] = load_corpus(name, tmp_path / folder, split)
        assert (row["source"], row["target"]) == ("Old.", "New.")


@pytest.mark.parametrize(
    ("name", "file", "message"),
    [("disfl_qa", "test.json", "'disfluent'"), ("google_compression", "comp-data.eval.json.gz", "gzipped JSON")],
)
def test_a_file_that_was_cut_off_is_named(tmp_path, name, file, message):
    write(tmp_path, {file: '{"5a": {"orig'})
    with pytest.raises(ValueError, match=f"{file}: expected .*{message}"):
        load_corpus(name, tmp_path, "test")


def test_googles_evaluation_file_gives_test_then_dev(tmp_path, monkeypatch):
    monkeypatch.setattr("editcl_hf.data.corpora.GOOGLE_HELD_OUT", 1)
    files = {"comp-data.eval": ("a", "b", "c"), "sent-comp.train01": ("d",)}
    write(tmp_path, {f"{name}.json.gz": compressions_of(*zip(own, own, strict=True)) for name, own in files.items()})
    found = [list(load_corpus("google_compression", tmp_path, split)["source"]) for split in ("test", "dev", "train")]
    assert found == [["a"], ["b"], ["c", "d"]]


def test_mlqe_pe_gives_the_language_pairs_that_are_asked_for(tmp_path):
    sources = {"et-en": "Sajab .", "ro-en": "Plouă ."}
    for pair, source in sources.items():
        write(tmp_path, {f"{pair}-test.tar.gz": archive_of(src=source, mt="Rains .", pe="It rains .", hter="0.3")})
    spec = {"corpus": "mlqe_pe", "path": tmp_path}
    assert list(load_data(spec, "test")["source"]) == list(sources.values())
    assert load_data(spec | {"language_pair": "ro-en"}, "test").to_list() == [
        {"source": "Plouă .", "target": "It rains .", "draft": "Rains .", "mode": "post_edit"}
    ]
    with pytest.raises(ValueError, match="no test split of en-de, only et-en, ro-en"):
        load_data(spec | {"language_pair": ["et-en", "en-de"]}, "test")


@pytest.mark.parametrize(("held_out", "trained"), [(1, "aabb"), (0, "aabbcc")])
def test_jfleg_trains_on_what_is_not_held_out(tmp_path, held_out, trained):
    write(tmp_path, {"dev.src": "a\nb\nc", "dev.ref0": "A\nB\nC", "dev.ref1": "A .\nB .\nC ."})
    spec = {"corpus": "jfleg", "path": tmp_path}
    assert "".join(mix_corpora([spec | {"held_out": held_out}])["source"]) == trained
    assert list(load_data(spec | {"held_out": 1}, "dev")["references"]) == [["C", "C."]]
    with pytest.raises(ValueError, match="held_out must be a number of sources"):
        load_data(spec | {"held_out": 0.2}, "dev")


def test_wikisplit_holds_out_samples_and_all_that_shares_their_texts(tmp_path):
    lines = {name: [f"{name} {n}\t{name} <::::> {n} too" for n in range(1, 11)] for name in ("test", "validation")}
    lines["tune"] = ["Test , 5\tanother", "another source\tvalidation 10 too", "tune\ttune too"]
    write(tmp_path, {f"{name}.tsv": "\n".join(own) for name, own in lines.items()})
    train, dev, test = (list(load_corpus("wikisplit", tmp_path, split)["source"]) for split in ("train", "dev", "test"))
    assert (test, dev, len(train)) == (["test 5", "test 10"], ["validation 10"], 8 + 9 + 1)


@pytest.mark.parametrize(
    "name, split, message",
    [
        ("mrs", "train", "unknown corpus 'mrs'; the corpora are msr, "),
        ("onestopenglish", "test", "onestopenglish has no test split, only train"),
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
        ("disfl_qa", "test", 3643),
        ("jfleg", "test", 747),
        ("wikisplit", "test", 1000),
    ],
)
def test_the_published_files(shared, name, split, size):
    assert len(load_corpus(name, shared / "data" / name, split)) == size
