"""HTML from templates. Everything put into one is escaped, so users' text stays text."""

from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from .storage import PACKAGE

STYLES = PACKAGE / "templates" / "styles.css"
TEMPLATES = Environment(loader=FileSystemLoader(STYLES.parent), autoescape=True, undefined=StrictUndefined)
TEMPLATES.filters["percent"] = lambda share: f"{share:.0%}"
TEMPLATES.tests["link"] = lambda source: str(source).startswith(("https://", "http://"))


def render(template: str, **values: Any) -> str:
    return TEMPLATES.get_template(f"{template}.html").render(values)
