"""Stage 3, the default provider: full-text search over MedQuAD and MedlinePlus, or over a folder of pages."""

import re
import sqlite3
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol
from xml.etree import ElementTree

from ..dialogue.corpora import read_rows
from ..files import read_text
from ..sources import SOURCES, fetch
from ..storage import fingerprint
from .names import WORD
from .queries import Query

MEDQUAD, MEDLINEPLUS = "medquad/MedQuAD.zip", "medlineplus/medline_cleaned.csv"
UNKNOWN_LICENCE = "unknown"
RARE_DISEASE_SITES = ("GARD", "GHR")  # they name common symptoms, but of diseases that counseling hardly meets
PAGE_SUFFIXES = (".txt", ".md", ".html", ".htm")


class Page(NamedTuple):
    url: str
    title: str
    text: str
    licence: str = UNKNOWN_LICENCE


class Provider(Protocol):
    fingerprint: str

    def search(self, query: Query, count: int) -> list[str]: ...

    def page(self, url: str) -> Page | None: ...


def main_text(html: str | bytes) -> str:
    import trafilatura

    return trafilatura.extract(html, include_comments=False, include_tables=False) or ""


def public_pages() -> Iterator[Page]:
    for row in read_rows(fetch(MEDLINEPLUS)):
        yield Page(row["url"], row["title"], row["summary"], SOURCES[MEDLINEPLUS]["licence"])
    with zipfile.ZipFile(fetch(MEDQUAD)) as archive:
        for name in sorted(name for name in archive.namelist() if name.endswith(".xml")):
            document = ElementTree.fromstring(archive.read(name))
            answers = [element.text for element in document.iter() if element.tag.lower() == "answer" and element.text]
            if answers and (url := document.get("url")) and document.get("source") not in RARE_DISEASE_SITES:
                title = document.findtext("Focus") or ""
                yield Page(url, title, "\n".join(dict.fromkeys(answers)), SOURCES[MEDQUAD]["licence"])


def folder_pages(folder: Path) -> Iterator[Page]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in PAGE_SUFFIXES and path.is_file())
    if not paths:
        raise ValueError(f"{folder} holds no pages ({', '.join(PAGE_SUFFIXES)}).")
    for path in paths:
        text = read_text(path)
        # In a text file, a line that stops short of a full stop and goes on in lower case was only wrapped.
        text = main_text(text) if "htm" in path.suffix.lower() else re.sub(r"(?<![.!?:\n])\n(?=[a-z(])", " ", text)
        yield Page(path.relative_to(folder).as_posix(), path.stem, text)


class Library:
    def __init__(self, pages: Iterable[Page]) -> None:
        self.pages: dict[str, Page] = {}
        for page in pages:
            earlier = self.pages.get(page.url)
            self.pages[page.url] = earlier._replace(text=f"{earlier.text}\n{page.text}") if earlier else page
        self.fingerprint = fingerprint(list(self.pages.values()))
        self.database = sqlite3.connect(":memory:")
        self.database.execute("CREATE VIRTUAL TABLE pages USING fts5(url UNINDEXED, title, text, tokenize=porter)")
        self.database.executemany("INSERT INTO pages VALUES (?, ?, ?)", (page[:3] for page in self.pages.values()))

    def search(self, query: Query, count: int) -> list[str]:
        """Pages that name the entity, ranked by BM25 on the whole query."""
        words = " OR ".join(f'"{word}"' for word in WORD.findall(query.text) if len(word) > 4 or word in query.entity)
        match = f'"{" ".join(WORD.findall(query.entity))}" AND ({words})'
        statement = "SELECT url FROM pages WHERE pages MATCH ? ORDER BY bm25(pages, 0, 5, 1), url LIMIT ?"
        return [url for (url,) in self.database.execute(statement, (match, count))]

    def page(self, url: str) -> Page:
        return self.pages[url]
