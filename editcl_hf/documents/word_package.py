"""A Word file as the ZIP archive that it is. One part is replaced, and the others are copied byte for byte."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from xml.dom.minidom import Document
from xml.parsers.expat import ExpatError
from xml.sax import SAXException

from defusedxml import DefusedXmlException, minidom

MAX_UNPACKED = 500_000_000  # bytes, pictures included
MAX_PART = 20_000_000  # bytes of one part that is parsed, whose tree takes some fifty times as much memory

_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError, LookupError, RecursionError)
_BAD_XML = (ExpatError, SAXException, DefusedXmlException)


class Package:
    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        if data.startswith(_COMPOUND_FILE):
            if "EncryptedPackage".encode("utf-16-le") in data:
                raise ValueError(f"{name}: this document is encrypted; save a copy without its password")
            raise ValueError(f"{name}: this is Word 97-2003, or is encrypted; save it as .docx, without a password")
        with self.reading():
            self.archive = zipfile.ZipFile(io.BytesIO(data))
            parts = self.archive.infolist()
            if any(part.flag_bits & 1 for part in parts):
                raise ValueError(f"{name}: this document is encrypted; save a copy without its password")
            # `zipfile` reads no further than the size that an entry states.
            if (size := sum(part.file_size for part in parts)) > MAX_UNPACKED:
                raise ValueError(f"{name}: it unpacks to {size:,} bytes, and the limit is {MAX_UNPACKED:,}")
            if damaged := self.archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} fails its checksum")
            self.main = self._related("", "officeDocument") or "word/document.xml"

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (*_DAMAGE, *_BAD_XML) as error:
            raise ValueError(f"{self.name}: this is not a Word document, or it is damaged ({error})") from None

    def read(self, part: str) -> bytes:
        if (size := self.archive.getinfo(part).file_size) > MAX_PART:
            raise ValueError(f"{self.name}: its {part} unpacks to {size:,} bytes, and the limit is {MAX_PART:,}")
        return self.archive.read(part)

    def beside_main(self, role: str) -> Document:
        """The "styles" or the "settings", which are empty if the document has none."""
        part = self._related(self.main, role)
        return minidom.parseString(self.read(part)) if part in self.archive.namelist() and part else Document()

    def _related(self, part: str, role: str) -> str | None:
        folder, _, name = part.rpartition("/")
        relationships = str(PurePosixPath(folder, "_rels", f"{name}.rels"))
        if relationships in self.archive.namelist():
            for link in minidom.parseString(self.read(relationships)).getElementsByTagNameNS("*", "Relationship"):
                if link.getAttribute("Type").endswith(f"/{role}"):
                    return str(PurePosixPath(folder, link.getAttribute("Target"))).lstrip("/")
        return None

    def with_main(self, xml: bytes) -> bytes:
        written = io.BytesIO()
        with zipfile.ZipFile(written, "w") as archive:
            for part in self.archive.infolist():
                content = xml if part.filename == self.main else self.archive.read(part)
                archive.writestr(zipfile.ZipInfo(part.filename, part.date_time), content, part.compress_type)
        return written.getvalue()
