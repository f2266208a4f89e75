"""Stage 3 on the open web: Zenserp or SearXNG finds the pages. Only the queries are sent."""

import os
import time
from abc import ABC, abstractmethod
from typing import Any

import httpx

from ..storage import fingerprint
from .fetching import TIMEOUT, Fetcher, raise_if_passing, retrying
from .library import Page
from .queries import Query

ZENSERP_URL = "https://app.zenserp.com/api/v2/search"


class WebSearch(ABC):
    refusal: str

    def __init__(self, endpoint: str, fetcher: Fetcher) -> None:
        self.endpoint, self.fetcher, self.fingerprint = endpoint, fetcher, fingerprint(endpoint)

    @abstractmethod
    def results(self, text: str, count: int, page: int, seen: int) -> list[dict[str, Any]]: ...

    def search(self, query: Query, count: int) -> list[str]:
        urls: dict[str, None] = {}
        page = seen = 0
        while len(urls) < count:
            results = self.results(query.text, count, page, seen)
            new = [result["url"] for result in results if result.get("url") and result["url"] not in urls]
            if not new:
                break
            urls.update(dict.fromkeys(new))
            page, seen = page + 1, seen + len(results)
        return list(urls)[:count]

    def page(self, url: str) -> Page | None:
        return self.fetcher.page(url)

    def ask(self, parameters: dict[str, Any], headers: dict[str, str]) -> dict[str, Any]:
        def get() -> httpx.Response:
            time.sleep(self.fetcher.delay)
            response = httpx.get(self.endpoint, params=parameters, headers=headers, timeout=TIMEOUT)
            raise_if_passing(response)
            return response

        try:
            response = retrying(self.fetcher.delay)(get)
            if response.status_code == httpx.codes.FORBIDDEN:
                raise PermissionError(self.refusal)
            return response.raise_for_status().json()
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise OSError(f"{self.endpoint} gave no search results. Run the command again to resume.") from error


class Zenserp(WebSearch):
    refusal = "Zenserp refused the request: ZENSERP_API_KEY is wrong, or its quota is spent."

    def __init__(self, endpoint: str | None, fetcher: Fetcher) -> None:
        super().__init__(endpoint or ZENSERP_URL, fetcher)
        self.key = os.environ.get("ZENSERP_API_KEY", "")
        if not self.key:
            raise ValueError("Set ZENSERP_API_KEY to search with Zenserp.")

    def results(self, text: str, count: int, page: int, seen: int) -> list[dict[str, Any]]:
        return self.ask({"q": text, "num": count, "start": seen}, {"apikey": self.key}).get("organic") or []


class Searxng(WebSearch):
    refusal = "SearXNG refused the request. Add `json` to `search.formats` in its settings."

    def __init__(self, endpoint: str | None, fetcher: Fetcher) -> None:
        if not endpoint:
            raise ValueError("Give the address of your SearXNG with --search-url.")
        super().__init__(endpoint.rstrip("/").removesuffix("/search") + "/search", fetcher)

    def results(self, text: str, count: int, page: int, seen: int) -> list[dict[str, Any]]:
        answer = self.ask({"q": text, "format": "json", "pageno": page + 1}, {})
        if not answer.get("results") and answer.get("unresponsive_engines") and not page:
            raise OSError("SearXNG's search engines are not answering. Run the command again later to resume.")
        return answer.get("results") or []
