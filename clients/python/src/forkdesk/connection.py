"""Which desk to talk to, and as whom."""

import ipaddress
import os
import re
from dataclasses import dataclass, field

import httpx

from .errors import NotConnected
from .program import Child


@dataclass(frozen=True)
class Connection:
    url: str
    token: str = field(repr=False)
    #: A saved connection also holds the root that receipts must lead to.
    profile: str | None

    @property
    def settings(self) -> dict[str, str | None]:
        return {"FORKDESK_URL": self.url, "FORKDESK_TOKEN": self.token, "FORKDESK_PROFILE": self.profile}

    @property
    def is_loopback(self) -> bool:
        host = httpx.URL(self.url).host
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"


def find(url: str | None, token: str | None, profile: str | None) -> Connection:
    url = url or os.environ.get("FORKDESK_URL", "")
    token = (token or os.environ.get("FORKDESK_TOKEN", "")).strip()
    profile = profile or os.environ.get("FORKDESK_PROFILE")
    if not (url and token):
        found = Child("connection", {}, Connection(url, token, profile).settings).reply()
        url, token = found["url"], found["token"]
    # The HTTP library would quote the token in its own error message.
    if not re.fullmatch(r"[!-~]+", token):
        raise NotConnected("The token has a space or another character that no token has. Copy it again.")
    return Connection(_origin(url), token, profile)


def _origin(text: str) -> str:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.path != "/":
        raise NotConnected(f"{text!r} is not a URL like https://desk.example.com, with no path.")
    return f"{url.scheme}://{url.netloc.decode()}"
