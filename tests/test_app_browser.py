import json
import os
import shutil
from pathlib import Path

import pytest
from conftest import REFLECTION, SAID, launched
from playwright.sync_api import expect, sync_playwright

from kbart.app import build_app
from kbart.app.rating import build_rating_app
from kbart.evaluation.study import export_study, rater_path, read_answers, read_items

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "<img src=x onerror=alert(1)>"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        yield playwright.chromium.launch(executable_path=CHROMIUM, chromium_sandbox=not is_root)


@pytest.fixture
def visit(browser):
    """Opens a tab of an app. No request may be for another address."""
    context, elsewhere = browser.new_context(), []

    def open_tab(address, tab=None):
        page = context.new_page()
        page.route(
            lambda url: not url.startswith(address), lambda route: (elsewhere.append(route.request.url), route.abort())
        )
        page.goto(address)
        if tab:
            page.get_by_role("tab", name=tab).click()
        return page

    yield open_tab
    context.close()
    assert elsewhere == []


def upload(page, button, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(path)


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return Path(started.value.path()).read_text("utf-8-sig")


def test_reflect(address, visit):
    page = visit(address)
    expect(page.locator("#suggestions .kb-reflection").first).to_be_visible()
    page.get_by_label("Dialogue").fill(f"Counselor: {MARKUP}\nClient: {SAID}")
    page.get_by_role("button", name="Suggest reflections").click()
    expect(page.locator("#phrases")).to_contain_text(MARKUP)
    expect(page.locator("#phrases mark")).to_have_text("smoking")
    page.get_by_role("button", name="How the model reads it").click()
    expect(page.locator("#tree .kb-branch")).to_have_count(1)
    page.get_by_label("smoking causes cancer").uncheck()
    expect(page.locator("#phrases mark")).to_have_count(0)
    page.get_by_label("Add your own knowledge").fill("smoking | causes | worry")
    page.keyboard.press("Enter")
    expect(page.locator("#tree .kb-branch")).to_contain_text("worry")
    page.get_by_role("button", name="Compare side by side").click()
    expect(page.locator("#comparison h4")).to_have_count(4)


def test_practice(address, visit, tmp_path):
    (tmp_path / "own.txt").write_text(SAID)
    page = visit(address, "Practice")
    expect(page.locator("#statement .kb-reflection")).to_be_visible()
    upload(page, "Use your own statements", tmp_path / "own.txt")
    expect(page.locator("#statement")).to_contain_text(SAID)
    page.get_by_label("Your reflection").fill("You've been smoking too much.")
    page.get_by_role("button", name="Check my reply").click()
    expect(page.locator("#feedback")).to_contain_text("near-copy")
    page.get_by_role("button", name="Reveal suggestions").click()
    expect(page.locator("#revealed")).to_contain_text(REFLECTION)
    assert "You've been smoking too much." in download(page, "Download my progress")
    other = visit(address, "Practice")
    expect(other.locator("#statement .kb-reflection")).not_to_have_text(SAID)


def test_review(address, visit, tmp_path):
    (tmp_path / "talk.txt").write_text(f"Sam: {SAID}\nAna: You are worried {MARKUP}\nSam: Yes.")
    page = visit(address, "Review a conversation")
    upload(page, "Upload a transcript", tmp_path / "talk.txt")
    page.get_by_label("Ana").check()
    assert not list(Path(os.environ["GRADIO_TEMP_DIR"]).rglob("talk.txt"))
    page.get_by_role("button", name="Review", exact=True).click()
    expect(page.locator("#report")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Correct a label").click()
    page.get_by_label("Counselor's turn").click()
    page.get_by_role("option").click()
    expect(page.get_by_label("complex reflection")).to_be_checked()
    page.get_by_label("advice").check()
    page.get_by_role("button", name="Save the label").click()
    expect(page.locator("#report")).to_contain_text("corrected")
    assert "complex reflection; advice,trainer" in download(page, "Download the labels")
    assert "&lt;img" in download(page, "Download the report")


def test_knowledge(address, visit):
    page = visit(address, "Knowledge")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("#found .kb-sentence")).to_have_count(2)
    expect(page.locator("#found a")).to_have_attribute("href", "https://example.org/lungs")


def test_without_a_knowledge_base_the_tab_says_how_to_get_one(reflect, visit):
    with launched(build_app(reflect)) as address:
        page = visit(address, "Knowledge")
        expect(page.get_by_text("kbart build counseling-kb")).to_be_visible()
        page.close()


def test_a_rating_is_saved_at_once(visit, tmp_path):
    row = {"dialogue": [{"speaker": "client", "text": SAID}], "reference": REFLECTION, "prediction": MARKUP}
    (tmp_path / "a.jsonl").write_text(json.dumps(row))
    export_study(tmp_path / "study", {"a": tmp_path / "a.jsonl"}, 1, 0)
    with launched(build_rating_app(tmp_path / "study", "Ana")) as address:
        page = visit(address)
        expect(page.get_by_text(MARKUP)).to_be_visible()
        page.get_by_label("B", exact=True).check()
        path = rater_path(tmp_path / "study", "Ana")
        for _ in range(300):
            page.wait_for_timeout(0 if path.exists() else 100)
        page.close()
    assert read_answers(path, read_items(tmp_path / "study"))[1, "B"]["best"] == "yes"
