"""Runs the five stages of section 3.2. Each leaves a file to read in the stages folder, and resumes from its cache."""

import csv
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from ..cards import check_replaceable
from ..dialogue.corpora import read_annomi
from ..dialogue.transcripts import read_corpus
from ..storage import build_once, fingerprint, read_json, read_jsonl, staged, write_json, write_jsonl
from .causal import CAUSAL_THRESHOLD, score_causality
from .dataset import write_counseling_kb
from .entities import Mention, choose_entities, comprehend_tagger, local_tagger
from .library import Library, Page, Provider, folder_pages, public_pages
from .names import NameFinder, read_seeds
from .queries import Query, make_queries
from .sentences import candidate_rows, without_near_duplicates

TURNS_PER_FILE = 1000


@dataclass
class Mining:
    out: Path
    corpus: Sequence[Path] = ()
    seeds: Sequence[Path] = ()
    tagger: str | None = None
    provider: str = "library"
    pages: Path | None = None
    search_url: str | None = None
    allow_private: bool = False
    delay: float = 1.0
    top: int = 100
    causal_model: str | None = None
    entities_only: bool = False

    @property
    def stages(self) -> Path:
        """Beside the dataset, not in it: what was found in private transcripts must not be published with it."""
        return self.out.resolve().with_name(f"{self.out.resolve().name}-stages")

    def run(self) -> None:
        check_replaceable(self.out)
        provider = None if self.entities_only else self.open_provider()
        self.stages.mkdir(mode=0o700, parents=True, exist_ok=True)
        entities = self.find_entities()
        if provider is None:
            return
        queries = make_queries(entities)
        write_jsonl(self.stages / "2-queries.jsonl", (query._asdict() for query in queries))
        finder, found = NameFinder(entities), self.search(provider, queries)
        named = (
            row for page in self.read_pages(provider, found) for row in candidate_rows(page, found[page.url], finder)
        )
        candidates = list(without_near_duplicates(named))
        write_jsonl(self.stages / "4-sentences.jsonl", candidates)
        scored = list(score_causality(candidates, self.causal_model, self.stages / "cache" / "causal"))
        write_jsonl(self.stages / "5-scored.jsonl", scored)
        rows = [row for row in scored if row["causal_score"] > CAUSAL_THRESHOLD]
        if not rows:
            raise ValueError(f"No causal sentence was found in {len(found)} pages. {self.stages} shows each stage.")
        counts = {"entities": len(entities), "queries": len(queries), "pages": len(found), "sentences": len(scored)}
        is_default = self.provider == "library" and not self.pages
        write_counseling_kb(self.out, rows, counts, public_pages=is_default, public_corpus=not self.corpus)

    def open_provider(self) -> Provider:
        if self.provider == "library":
            return Library(folder_pages(self.pages) if self.pages else public_pages())
        from .fetching import Fetcher
        from .web import Searxng, Zenserp

        service = Zenserp if self.provider == "zenserp" else Searxng
        return service(self.search_url, Fetcher(self.delay, self.allow_private))

    def find_entities(self) -> dict[str, str]:
        """Write the list of entities, unless it is there for these inputs, and read it back with the user's edits."""
        seeds = read_seeds() | {name: kind for path in self.seeds for name, kind in read_seeds(path).items()}
        public = (
            (conversation for conversation in read_annomi() if conversation.split == "train") if not self.corpus else ()
        )
        conversations = [*public, *read_corpus(self.corpus, need_roles=False)]
        texts = [utterance.text for conversation in conversations for utterance in conversation.utterances]
        listing, inputs = self.stages / "1-entities.csv", self.stages / "cache" / "inputs.json"
        key = fingerprint(texts, seeds, self.tagger)
        if not (listing.exists() and inputs.exists() and read_json(inputs) == key):
            mentions = [mention for mention in self.tag(texts) if mention.name]
            write_jsonl(self.stages / "1-mentions.jsonl", (mention._asdict() for mention in mentions))
            if listing.exists():
                earlier = listing.rename(listing.with_stem(f"1-entities-{listing.stat().st_mtime_ns}"))
                print(f"The corpus, seeds or tagger changed. The earlier list is now {earlier}.", file=sys.stderr)
            rows = choose_entities(mentions, seeds)
            with staged(listing) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(rows)
            write_json(inputs, key)
        return read_seeds(listing)

    def tag(self, texts: list[str]) -> Iterator[Mention]:
        tagger = comprehend_tagger() if self.tagger == "comprehend" else local_tagger(self.tagger)
        for start in tqdm(range(0, len(texts), TURNS_PER_FILE), desc="Entities"):
            part = texts[start : start + TURNS_PER_FILE]
            path = self.stages / "cache" / "mentions" / f"{fingerprint(self.tagger, part)}.jsonl"
            yield from (Mention(*row) for row in read_jsonl(build_once(path, partial(write_jsonl, rows=tagger(part)))))

    def search(self, provider: Provider, queries: list[Query]) -> dict[str, list[Query]]:
        """The queries that found each page."""
        results = [self.cached(provider, provider.search, query, self.top) for query in tqdm(queries, desc="Searching")]
        found = defaultdict(list)
        for query, urls in zip(queries, results, strict=True):
            for url in urls:
                found[url].append(query)
        write_jsonl(
            self.stages / "3-pages.jsonl",
            ({"url": url, "queries": [q.text for q in own]} for url, own in found.items()),
        )
        return found

    def read_pages(self, provider: Provider, found: dict[str, list[Query]]) -> Iterator[Page]:
        unreachable = 0
        for url in tqdm(found, desc="Reading pages"):
            try:
                if page := self.cached(provider, provider.page, url):
                    yield Page(*page)
            except ConnectionError:
                unreachable += 1
        if unreachable:
            print(f"{unreachable} pages could not be reached. Run the command again to retry them.", file=sys.stderr)

    def cached(self, provider: Provider, call: Any, *arguments: Any) -> Any:
        if isinstance(provider, Library):  # asking again is faster than reading a file
            return call(*arguments)
        path = (
            self.stages / "cache" / "web" / f"{fingerprint(provider.fingerprint, self.allow_private, arguments)}.json"
        )
        return read_json(build_once(path, lambda draft: write_json(draft, call(*arguments))))
