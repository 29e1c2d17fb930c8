"""Invented text in Newsela's layouts."""

import json

import pytest

from editcl_hf.data import load_corpus
from editcl_hf.data.alignment import merge_links

SLUGS = [f"town-{i}" for i in range(20)]
SPLITS = ("train", "dev", "test")


def sentences(slug):
    """A complex sentence, and the two simple ones it is split into."""
    return (
        f"Mayors of {slug} built a bridge, which opened in May.",
        f"Mayors of {slug} built a bridge.",
        "It opened in May.",
    )


def write_download(folder):
    (folder / "articles").mkdir()
    lines = ["slug,language,title,grade_level,version,filename"]
    for slug in SLUGS:
        complex, first, second = sentences(slug)
        for language, version, grade, text in [
            ("en", 0, 12.0, f"{complex}\n\nCritics remain unconvinced. Read more below."),
            ("en", 2, 5.0, f"## A Bridge\n\n{first} {second}\n\nRead more below."),
            ("es", 0, 9.0, "Un puente."),
        ]:
            name = f"{slug}.{language}.{version}.txt"
            (folder / "articles" / name).write_text(text)
            lines.append(f'{slug},{language},"Bridge, at last",{grade},{version},{name}')
    (folder / "articles_metadata.csv").write_text("\n".join(lines))


def write_xu(folder):
    lines = []
    for number, slug in enumerate(SLUGS):
        complex, *parts = sentences(slug)
        lines += [f"DOC{number}\tV0\tV2\t{complex}\t{part}" for part in parts]
        lines.append(f"DOC{number}\tV0\tV2\tCritics remain unconvinced.\t")
    (folder / "newsela_articles_20150302.aligned.sents.txt").write_text("\n".join(lines))


def write_auto_tsv(folder):
    lines = ["town-0.es-2-0-0\tPuente.\ttown-0.es-0-0-0\tUn puente."]
    for slug in SLUGS:
        complex, first, second = sentences(slug)
        lines += [f"{slug}.en-2-0-{i}\t{part}\t{slug}.en-0-0-0\t{complex}" for i, part in [(10, second), (9, first)]]
    (folder / "aligned-sentence-pairs-all.tsv").write_text("\n".join(lines))


def write_auto_json(folder):
    documents = {}
    for slug in SLUGS:
        complex, first, second = sentences(slug)
        a, b, c = (f"{slug}.en-{place}" for place in ("0-0-0", "2-0-0", "2-0-1"))
        documents[slug] = {"0": {a: complex}, "2": {b: first, c: second}, "sentence_alignment": [[a, c], [a, b]]}
    (folder / "newsela-auto-all-data.json").write_text(json.dumps(documents))


@pytest.mark.parametrize("write_alignments", [None, write_xu, write_auto_tsv, write_auto_json])
def test_layouts_by_article_give_the_same_graded_pairs(tmp_path, write_alignments):
    write_download(tmp_path)
    if write_alignments:
        write_alignments(tmp_path)
    splits = [load_corpus("newsela", tmp_path, split).to_list() for split in SPLITS]
    assert list(map(len, splits)) == [18, 1, 1]
    assert {tuple(row.values()) for rows in splits for row in rows} == {
        (complex, f"{first} {second}", 12, 5, "simplify") for complex, first, second in map(sentences, SLUGS)
    }


def test_text_shared_by_articles_stays_in_one_split(tmp_path, caplog):
    write_auto_tsv(tmp_path)
    with (tmp_path / "aligned-sentence-pairs-all.tsv").open("a") as file:
        file.writelines(f"\n{slug}.en-2-5-0\tSee {slug}.\t{slug}.en-0-5-0\tRead more below." for slug in SLUGS)
    sources = [load_corpus("newsela", tmp_path, split).to_dict()["source"] for split in SPLITS]
    assert [texts.count("Read more below.") for texts in sources] == [0, 0, 1]
    assert "dropped 18 of 36 pairs" in caplog.text
    assert "20 of 20 articles are in no articles_metadata.csv" in caplog.text


ZHANG = "V0V4_V1V4_V2V4_V3V4_V0V3_V0V2_V1V3.aner.ori.valid"


@pytest.mark.parametrize(
    "files, grade",
    [
        ({"dev_en.src": "<FOUR>\tHard.", "dev_en.tgt": "Easy."}, 4),
        ({"dev.src.nograde": "Hard.", "dev.tgt": "Easy.", "dev.grade.tgt": "<TWELVE>"}, 12),
        ({"ACL2020/valid.src": "Hard.", "ACL2020/valid.dst": "Easy."}, None),
        ({f"{ZHANG}.src": "Hard.", f"{ZHANG}.dst": "Easy."}, None),
    ],
)
def test_layouts_that_come_split(tmp_path, files, grade):
    (tmp_path / "ACL2020").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    (row,) = load_corpus("newsela", tmp_path, "dev")
    assert (row["source"], row["target"], row.get("target_grade")) == ("Hard.", "Easy.", grade)


def test_mistakes(tmp_path):
    with pytest.raises(OSError, match="none of Newsela's layouts"):
        load_corpus("newsela", tmp_path, "test")
    (tmp_path / "test_en.src").write_text("<ONE>\tHard.")
    (tmp_path / "test_en.tgt").write_text("Easy.")
    with pytest.raises(ValueError, match="line 1: expected a grade from <TWO> to <TWELVE>, not '<ONE>'"):
        load_corpus("newsela", tmp_path, "test")


def test_links_that_share_a_sentence_are_merged():
    assert merge_links([(3, 3), (0, 1), (2, 2), (0, 0), (1, 2), (3, 3)]) == [([0], [0, 1]), ([1, 2], [2]), ([3], [3])]
