import json
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

import boto3
import pytest
from botocore.stub import Stubber
from conftest import serve
from datasets import load_dataset

from kbart.mining.entities import Mention, choose_entities, comprehend_tagger, pack
from kbart.mining.fetching import Fetcher
from kbart.mining.queries import TEMPLATES, make_queries
from kbart.mining.sentences import page_sentences, without_near_duplicates
from kbart.mining.web import Searxng, Zenserp

FACT = "Smoking damages the small air sacs of the lungs over many years."
ARTICLE = (
    "<html><body><nav><a href='/'>Home</a></nav>"
    f"<article><p>{FACT}</p><p>{'Plain words fill the page. ' * 20}</p></article></body></html>"
)
QUERY = make_queries({"smoking": "condition"})[0]


@pytest.fixture
def web():
    """A site, a Zenserp and a SearXNG in one server. Yields its address and the requests that it got."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            path, query = (
                urlsplit(self.path).path,
                {key: value[0] for key, value in parse_qs(urlsplit(self.path).query).items()},
            )
            start, site = int(query.get("start", 0)), f"http://{self.headers['Host']}"
            organic = [
                {"title": "no url"},
                *({"url": f"{site}/page{number}"} for number in range(min(start, 20), min(start + 9, 25))),
            ]
            status, body = {
                "/robots.txt": (200, "User-agent: *\nDisallow: /secret"),
                "/moved": (302, ""),
                "/huge": (200, "x" * 3_000_000),
                "/flaky": (200, ARTICLE) if requests.count("/flaky") > 1 else (503, ""),
                "/zenserp": (200, json.dumps({"organic": organic})) if self.headers["apikey"] == "right" else (403, ""),
                "/search": (200, json.dumps({"results": [{"url": f"{site}/page"}] * (query.get("pageno") == "1")})),
                "/broken/search": (200, json.dumps({"results": [], "unresponsive_engines": [["a", "timeout"]]})),
                "/html-only/search": (403, ""),
            }.get(path, (200, ARTICLE))
            self.send_response(status)
            self.send_header("Content-Type", "text/html")
            self.send_header("Location", "/secret")
            self.end_headers()
            self.wfile.write(body.encode())

    with serve(Handler) as address:
        yield address, requests


def test_there_are_eleven_templates():
    assert sum(map(len, TEMPLATES.values())) == 11 and (QUERY.text, QUERY.relation) == (
        "What causes smoking",
        "(?, Cause, smoking)",
    )


def test_a_piece_of_a_contraction_names_nothing():
    names = [Mention(text, "medication", 1).name for text in ("t", "'re", "your", "Nicotine  gum,")]
    assert names == ["", "", "", "nicotine gum"]


def test_entities_need_two_confident_mentions_unless_they_are_seeds():
    mentions = [
        Mention(text, "condition", score) for text, score in [("Gout", 0.9), ("gout", 0.6), ("flu", 0.9), ("flu", 0.5)]
    ]
    assert [row["entity"] for row in choose_entities(mentions, {"A1C": "test"})] == ["A1C", "gout"]


def test_comprehend_keeps_no_identifying_information_and_stays_within_its_limit():
    client = boto3.client(
        "comprehendmedical", region_name="us-east-1", aws_access_key_id="a", aws_secret_access_key="b"
    )
    kinds = [
        ("PROTECTED_HEALTH_INFORMATION", "NAME"),
        ("TEST_TREATMENT_PROCEDURE", "TEST_NAME"),
        ("TEST_TREATMENT_PROCEDURE", "PROCEDURE_NAME"),
        ("MEDICATION", "BRAND_NAME"),
    ]
    with Stubber(client) as stub:
        entities = [{"Category": category, "Type": kind, "Text": "x", "Score": 0.9} for category, kind in kinds]
        stub.add_response("detect_entities_v2", {"Entities": entities, "ModelVersion": "1"}, {"Text": "some text"})
        stub.add_client_error("detect_entities_v2", "AccessDeniedException")
        assert [mention.type for mention in comprehend_tagger(client)(["some text"])] == [
            "test",
            "treatment",
            "medication",
        ]
        with pytest.raises(OSError, match="AccessDenied"):
            list(comprehend_tagger(client)(["more"]))
    requests = list(pack(["héé 🙂 " * 5000]))
    assert all(len(request.encode()) < 20_000 for request in requests) and "".join(requests) == "héé 🙂 " * 5000


def test_only_whole_self_contained_sentences_are_kept():
    debris = [
        "Does smoking cause gout in most people?",
        "This makes smoking more harmful still.",
        "Signs include Cough Fever and more cough or fever.",
        "- smoking - cough - fever and more.",
        "Click here to learn about smoking now.",
    ]
    assert list(page_sentences("\n".join([*debris, f"However, {FACT.lower()}"]))) == [FACT]
    rows = [{"text": text} for text in (FACT, FACT.replace("many", "several"), "Alcohol harms the liver.")]
    assert list(without_near_duplicates(rows)) == [rows[0], rows[2]]


def test_private_addresses_are_not_fetched_by_default(web):
    address, requests = web
    assert Fetcher(0).page(f"{address}/page") is None and requests == []


def test_fetching_is_polite_and_bounded(web):
    (address, requests), fetcher, started = web, Fetcher(0.05, allow_private=True), time.monotonic()
    text = fetcher.page(f"{address}/flaky").text
    assert FACT in text and "Home" not in text
    assert [fetcher.page(f"{address}/{name}") for name in ("secret", "moved", "huge")] == [None] * 3
    assert requests == ["/robots.txt", "/flaky", "/flaky", "/moved", "/huge"] and time.monotonic() - started >= 0.2


def test_zenserp_is_paged_and_a_refusal_is_not_retried(web, monkeypatch):
    address, requests = web
    monkeypatch.delenv("ZENSERP_API_KEY", raising=False)
    with pytest.raises(ValueError, match="ZENSERP_API_KEY"):
        Zenserp(f"{address}/zenserp", Fetcher(0))
    monkeypatch.setenv("ZENSERP_API_KEY", "wrong")
    with pytest.raises(PermissionError, match="quota"):
        Zenserp(f"{address}/zenserp", Fetcher(0)).search(QUERY, 100)
    assert len(requests) == 1
    monkeypatch.setenv("ZENSERP_API_KEY", "right")
    urls = Zenserp(f"{address}/zenserp", Fetcher(0)).search(QUERY, 100)
    assert len(urls) == len(set(urls)) > 20


@pytest.mark.parametrize(("path", "message"), [("broken", "not answering"), ("html-only", "search.formats")])
def test_a_failing_searxng_is_not_an_empty_success(web, path, message):
    with pytest.raises(OSError, match=message):
        Searxng(f"{web[0]}/{path}", Fetcher(0)).search(QUERY, 100)


@pytest.fixture
def mine(cli, constant_encoder, tmp_path):
    (tmp_path / "talk.txt").write_text("Ana: Hello there.\nSam: My secret is blorpitis.\n")
    options = [
        "--corpus",
        tmp_path / "talk.txt",
        "--tagger",
        constant_encoder("O", "B-condition"),
        "--causal-model",
        constant_encoder("causal", "other"),
    ]
    return lambda *more: cli("build", "counseling-kb", "--out", tmp_path / "kb", *options, *more)


def test_mining_own_pages_with_an_edited_list(mine, tmp_path):
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages" / "a.html").write_text(ARTICLE)
    (tmp_path / "pages" / "b.txt").write_text("Blorpitis often causes a great\ndeal of sneezing.")
    assert mine("--entities-only")[0] == 0
    with (tmp_path / "kb-stages" / "1-entities.csv").open("a") as listing:
        listing.write("blorpitis,Condition\n")
    assert mine("--pages", tmp_path / "pages")[0] == 0
    rows = load_dataset(str(tmp_path / "kb"), split="train", cache_dir=tmp_path / "cache")
    assert list(rows["text"]) == [FACT, "Blorpitis often causes a great deal of sneezing."]
    assert (rows[1]["query"], rows[1]["source_url"], rows[1]["licence"]) == (
        "Symptoms of blorpitis",
        "b.txt",
        "unknown",
    )
    assert not json.loads((tmp_path / "kb" / "kbart.json").read_text())["publishable"]


def test_web_mining_sends_only_queries_and_resumes(mine, web, tmp_path):
    address, requests = web
    mine("--entities-only")
    (tmp_path / "kb-stages" / "1-entities.csv").write_text("entity,type\nsmoking,condition\n")
    options = ["--provider", "searxng", "--search-url", address, "--allow-private", "--delay", 0]
    assert mine(*options)[0] == 0 and not any("secret" in request for request in requests)
    first, count = (tmp_path / "kb" / "train.parquet").read_bytes(), len(requests)
    assert (
        mine(*options)[0] == 0 and len(requests) == count and (tmp_path / "kb" / "train.parquet").read_bytes() == first
    )
