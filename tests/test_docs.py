import re
import shlex

import pytest
from conftest import ROOT

from kbart.cli import make_parser

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    text = page.read_text()
    for command in re.findall(r"^kbart ([a-z].*)", "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)), re.M):
        assert make_parser().parse_args(shlex.split(command.partition(" > ")[0])).run
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists()
        assert not anchor or re.search(
            rf"^#+ {anchor.replace('-', '.')}$", path.read_text().replace("'", ""), re.M | re.I
        )
