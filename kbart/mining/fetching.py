"""Fetches web pages politely, and only from public addresses unless told otherwise."""

import ipaddress
import socket
import time
from collections import defaultdict
from typing import NamedTuple

import httpx
from protego import Protego
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from .library import Page, main_text

USER_AGENT = "kbart"
MAX_PAGE_BYTES = 2_000_000
MAX_REDIRECTS = 5
MAX_CRAWL_DELAY = 30.0
TIMEOUT = 20.0
ATTEMPTS = 3


class Reply(NamedTuple):
    status: int
    headers: httpx.Headers
    body: bytes


def is_passing_fault(error: BaseException) -> bool:
    return isinstance(error, httpx.TransportError | httpx.HTTPStatusError)


def raise_if_passing(response: httpx.Response) -> None:
    if response.status_code == httpx.codes.TOO_MANY_REQUESTS or response.is_server_error:
        response.raise_for_status()


def retrying(delay: float) -> Retrying:
    return Retrying(
        retry=retry_if_exception(is_passing_fault),
        stop=stop_after_attempt(ATTEMPTS),
        wait=wait_exponential(multiplier=delay),
        reraise=True,
    )


class Fetcher:
    def __init__(self, delay: float = 1.0, allow_private: bool = False) -> None:
        self.delay, self.allow_private = delay, allow_private
        # Connections are made by address, so one that was verified for one name must not be reused for another.
        limits = httpx.Limits(max_keepalive_connections=0)
        self.client = httpx.Client(headers={"User-Agent": USER_AGENT}, timeout=TIMEOUT, limits=limits)
        self.robots: dict[str, Protego] = {}
        self.next_visit: dict[str, float] = defaultdict(float)

    def page(self, url: str) -> Page | None:
        """The page's main text, or None if it is forbidden, too large or not text. Raises if a later try might work."""
        try:
            reply = self._follow(httpx.URL(url), obey_robots=True)
        except (httpx.InvalidURL, httpx.DecodingError, UnicodeError):
            return None
        except httpx.HTTPError as error:
            raise ConnectionError(url) from error
        if reply is None or reply.status != httpx.codes.OK:
            return None
        kind = reply.headers.get("content-type", "").lower()
        if "html" in kind:
            return Page(url, "", main_text(reply.body))
        return (
            Page(url, "", httpx.Response(200, headers={"content-type": kind}, content=reply.body).text)
            if "text/plain" in kind
            else None
        )

    def _follow(self, url: httpx.URL, obey_robots: bool) -> Reply | None:
        for _ in range(MAX_REDIRECTS + 1):
            address = self._address(url)
            if address is None:
                return None
            rules = self._rules(url) if obey_robots else Protego.parse("")
            if not rules.can_fetch(str(url), USER_AGENT):
                return None
            delay = max(self.delay, min(MAX_CRAWL_DELAY, rules.crawl_delay(USER_AGENT) or 0))
            reply = retrying(self.delay)(self._get, url, address, delay)
            if reply is None or not (httpx.codes.is_redirect(reply.status) and "location" in reply.headers):
                return reply
            url = url.join(reply.headers["location"])
        return None

    def _address(self, url: httpx.URL) -> str | None:
        if url.scheme not in ("http", "https") or not url.host:
            return None
        try:
            addresses = [str(found[4][0]) for found in socket.getaddrinfo(url.host, None, type=socket.SOCK_STREAM)]
        except socket.gaierror as error:
            raise ConnectionError(url.host) from error
        is_allowed = self.allow_private or all(ipaddress.ip_address(address).is_global for address in addresses)
        return addresses[0] if is_allowed else None

    def _rules(self, url: httpx.URL) -> Protego:
        location = url.join("/robots.txt")
        if str(location) not in self.robots:
            reply = self._follow(location, obey_robots=False)
            found = reply is not None and reply.status == httpx.codes.OK
            self.robots[str(location)] = Protego.parse(reply.body.decode(errors="replace") if reply and found else "")
        return self.robots[str(location)]

    def _get(self, url: httpx.URL, address: str, delay: float) -> Reply | None:
        time.sleep(max(0.0, self.next_visit[url.host] - time.monotonic()))
        self.next_visit[url.host], deadline = time.monotonic() + delay, time.monotonic() + 3 * TIMEOUT
        # Connect to the address that was checked: a second lookup could give another.
        named = {"headers": {"Host": url.netloc.decode()}, "extensions": {"sni_hostname": url.host}}
        with self.client.stream("GET", url.copy_with(host=address), **named) as response:  # type: ignore[arg-type]
            raise_if_passing(response)
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_PAGE_BYTES or time.monotonic() > deadline:
                    return None
            return Reply(response.status_code, response.headers, bytes(body))
