import io
import re
import shutil
import subprocess
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from editcl_hf.documents.formats import edit_file

needs_pandoc = pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
# VERY marks each "very " that should go, and the others must stay.
REPORT = f"""\
---
title: A very good title
---

# A very good heading

A VERY old **and VERY bold** boat, a [very fine link](http://a.org) and `a very literal span` sank.[^1]
It was *VERY sad*.

A VERY small picture ![](data:image/png;base64,{PIXEL}) and $x^2$ are VERY near.\\
A VERY hard break, and a very, VERY odd <echo> & more.

[Why?]{{.comment-start id="0" author="Ann"}}A VERY long remark[]{{.comment-end id="0"}} is VERY dull.

- A VERY short item

> A very old saying.

| A very wide | table |
|---|---|
| a very small | cell |

    a very literal block

[^1]: A very short note.
"""


def pandoc(data, *arguments):
    return subprocess.run(["pandoc", *arguments], input=data, capture_output=True, check=True).stdout


def from_markdown(text):
    return pandoc(text.encode(), "--from=markdown", "--to=docx", "--output=-")


def as_markdown(data, changes):
    """Pandoc ends emphasis at a run that ends in a space, and starts it again."""
    text = pandoc(data, "--from=docx", "--to=markdown", "--wrap=none", "-s", f"--track-changes={changes}").decode()
    return re.sub(r"(\*+) \1", " ", text)


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def link(role, target):
    kind = f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{role}"
    return (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f'<Relationship Id="r1" Type="{kind}" Target="{target}"/></Relationships>'
    )


def docx(body, main="document.xml", **others):
    """In `body`, {these words} are a run. Each other part is the content of the styles or the settings."""
    body = re.sub(r"\{(.*?)\}", r'<w:r><w:t xml:space="preserve">\1</w:t></w:r>', body)
    files = {
        "_rels/.rels": link("officeDocument", f"word/{main}"),
        f"word/{main}": f"<w:document {W}><w:body>{body}</w:body></w:document>",
    }
    for role, content in others.items():
        files[f"word/_rels/{main}.rels"] = link(role, f"{role}.xml")
        files[f"word/{role}.xml"] = f"<w:{role} {W}>{content}</w:{role}>"
    return zipped(files)


def resolved(data, dropped):
    """The body's text and marks, without our "ins" or our "del"."""
    [xml] = (content.decode() for name, content in parts(data).items() if name.startswith("word/document"))
    xml = re.sub(rf'<w:{dropped} [^>]*"EditCL".*?</w:{dropped}>', "", xml)
    return "".join(re.findall(r"(?<=>)[^<]+|<w:(?:br|tab|noBreakHyphen|fldChar|bookmark\w+|footnoteReference)", xml))


@needs_pandoc
def test_rejecting_gives_the_original_and_accepting_gives_ours(trimmer):
    original = from_markdown(REPORT.replace("VERY", "very"))
    edited = edit_file("a.docx", trimmer, data=original)
    assert as_markdown(edited.data, "reject") == as_markdown(original, "reject")
    assert as_markdown(edited.data, "accept") == as_markdown(from_markdown(REPORT.replace("VERY ", "")), "accept")
    review = as_markdown(edited.data, "all")
    assert review.count('.deletion author="EditCL"') == REPORT.count("VERY") and "[Why?]{.comment-start" in review
    before, after = parts(original), parts(edited.data)
    assert [name for name in before | after if before[name] != after[name]] == ["word/document.xml"]


@needs_pandoc
def test_earlier_changes_survive_even_under_the_same_name(trimmer):
    text = (
        'However, the *boat* subsequently sank [very fast]{.insertion author="Ann"} and '
        '[very slowly]{.deletion author="Bo"} in a very cold sea. It rained.'
    )
    original = from_markdown(text)
    first = edit_file("a.docx", trimmer, data=original, author="Ann")
    ours = "The *boat* later sank very fast and in a cold sea. It then rained.\n"
    assert as_markdown(first.data, "accept") == ours
    assert as_markdown(first.data, "reject") == as_markdown(original, "reject")
    assert '[very slowly]{.deletion author="Bo"' in as_markdown(first.data, "all")
    assert edit_file("a.docx", trimmer, data=first.data).data == first.data


def field(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


BEGIN = field("begin") + "<w:r><w:instrText> REF a very b </w:instrText></w:r>" + field("separate")
BODIES = {
    "runs": "<w:p>{A VE}<w:proofErr/>{RY}{ old VERY }{old boat.}</w:p>",
    "field": f"<w:p>{{A VERY }}{{old }}{BEGIN}{{a very old date}}{field('end')}{{ is VERY near.}}</w:p>",
    "long field": f"<w:p>{BEGIN}{{a very b}}</w:p><w:p>{{a very c}}{field('end')}</w:p><w:p>{{A VERY d}}</w:p>",
    "simple field": '<w:p><w:fldSimple w:instr="TITLE">{a very b}</w:fldSimple>{ is VERY near}</w:p>',
    "reference": '<w:p>{A very}<w:r><w:footnoteReference w:id="1"/></w:r>{ old and VERY big boat}</w:p>',
    "bookmark": '<w:p>{A ve}<w:bookmarkStart w:id="1" w:name="a"/>{ry old and VERY big boat}</w:p>',
    "breaks": "<w:p><w:r><w:t>An x</w:t><w:noBreakHyphen/><w:t>ray</w:t>"
    "<w:br/><w:tab/><w:t>is VERY old</w:t></w:r></w:p>",
    "hidden": "<w:p><w:r><w:rPr><w:vanish/></w:rPr><w:t>a very b</w:t></w:r>{ is VERY old}</w:p>",
    "outline": '<w:p><w:pPr><w:outlineLvl w:val="0"/></w:pPr>{A very good heading}</w:p><w:p>{A VERY b}</w:p>',
    "own heading": '<w:p><w:pPr><w:pStyle w:val="Mine"/></w:pPr>{A very good heading}</w:p><w:p>{A VERY b}</w:p>',
    "controls": "<w:sdt><w:sdtPr><w:docPartObj/></w:sdtPr><w:sdtContent><w:p>{a very b}</w:p></w:sdtContent></w:sdt>"
    "<w:sdt><w:sdtPr/><w:sdtContent><w:p>{a VERY c}</w:p></w:sdtContent></w:sdt>",
    "text box": "<w:p><w:r><w:pict><w:txbxContent><w:p>{a very b}</w:p></w:txbxContent></w:pict></w:r>{A VERY c}</w:p>"
    "<w:p>{A VERY d}</w:p>",
}
STYLES = (
    '<w:style w:styleId="Titre1"><w:name w:val="heading 1"/></w:style>'
    '<w:style w:styleId="Mine"><w:name w:val="Mine"/><w:basedOn w:val="Titre1"/></w:style>'
)


@pytest.mark.parametrize("name", BODIES)
def test_only_prose_is_edited(trimmer, name):
    marked = BODIES[name]
    original = docx(marked.replace("VE", "ve").replace("RY", "ry"), styles=STYLES)
    edited = edit_file("a.docx", trimmer, data=original).data
    assert resolved(edited, "ins") == resolved(original, "ins")
    assert resolved(edited, "del") == resolved(docx(marked), "del").replace("VERY ", "")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["very ", "a ", "subsequently", " ", "It rained", "}{", "😀"]), max_size=14))
def test_any_edits_are_tracked_in_their_places(make_trimmer, pieces):
    text = "".join(pieces)
    edited = edit_file("a.docx", make_trimmer(), data=docx(f"<w:p>{{{text}}}</w:p>", main="document2.xml"))
    assert resolved(edited.data, "ins") == edited.text == text.replace("}{", "")
    assert resolved(edited.data, "del") == edited.result["edited_text"]


def test_a_limit_holds_for_the_whole_document(trimmer):
    table = "<w:tbl><w:tr><w:tc><w:p>{a very small cell}</w:p></w:tc></w:tr></w:tbl>"
    data = docx(table + "<w:p>{A very old boat.}</w:p><w:p/><w:p>{A very cold sea.}</w:p>")
    edited = edit_file("a.docx", trimmer, data=data, max_words=11, suggest=True)
    assert edited.result["edited_text"] == "a very small cell\nA old boat.\nA very cold sea."
    assert edited.result["fits"] and len(edited.result["suggestions"]) == 1
    assert edit_file("a.docx", trimmer, data=data, max_words=12).data == data
    assert not edit_file("a.docx", trimmer, data=data, max_words=9).result["fits"]


GOOD = docx("<w:p>{A very old boat.}</w:p>")
COMPOUND = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504)
BAD = {
    "empty": (b"", "damaged"),
    "cut short": (GOOD[:-40], "damaged"),
    "a flipped byte": (GOOD[:60] + bytes([GOOD[60] ^ 255]) + GOOD[61:], "damaged"),
    "another archive": (zipped({"a.txt": "Hi."}), "not a Word document"),
    "a workbook": (zipped({"_rels/.rels": link("officeDocument", "b.xml"), "b.xml": "<workbook/>"}), "not a Word"),
    "bad XML": (docx("<w:p>"), "damaged"),
    "entities": (zipped({"word/document.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}), "damaged"),
    "encrypted": (COMPOUND + "EncryptedPackage".encode("utf-16-le"), "is encrypted; save a copy"),
    "old": (COMPOUND, "Word 97-2003"),
    "read-only": (docx("", settings='<w:documentProtection w:edit="readOnly" w:enforcement="1"/>'), "restricted"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_file_that_cannot_be_edited_is_refused(trimmer, name):
    data, message = BAD[name]
    with pytest.raises(ValueError, match=f"^a.docx: .*{message}"):
        edit_file("a.docx", trimmer, data=data)


@pytest.mark.parametrize("limit", ["MAX_UNPACKED", "MAX_PART"])
def test_a_file_that_unpacks_too_far_is_refused(trimmer, monkeypatch, limit):
    monkeypatch.setattr(f"editcl_hf.documents.word_package.{limit}", 5000)
    with pytest.raises(ValueError, match="the limit is 5,000"):
        edit_file("a.docx", trimmer, data=docx("<w:p/>" * 1000))
