"""Which desk to talk to, and as whom. The `forkdesk` command finds them in the same way."""

import ipaddress
import json
import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from .errors import NotConnected

DEFAULT_URL = "http://localhost:7420"


@dataclass(frozen=True)
class Connection:
    url: str
    token: str = field(repr=False)

    @property
    def is_loopback(self) -> bool:
        host = httpx.URL(self.url).host
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"


def find(url: str | None, token: str | None, profile: str | None) -> Connection:
    url = url or os.environ.get("FORKDESK_URL")
    token = (token or os.environ.get("FORKDESK_TOKEN", "")).strip()
    saved = None if url and token else _load(profile or os.environ.get("FORKDESK_PROFILE") or "default")
    url = _origin(url or (saved.url if saved else DEFAULT_URL))
    # A saved token goes only to the desk that it was made for.
    if not token and saved and saved.url == url:
        token = saved.token
    if not token:
        raise NotConnected(f"There is no token for {url}. Run `forkdesk connect`, or set FORKDESK_TOKEN.")
    # The HTTP library would quote the token in its own error message.
    if not re.fullmatch(r"[!-~]+", token):
        raise NotConnected("The token has a space or another character that no token has. Copy it again.")
    return Connection(url, token)


def _origin(text: str) -> str:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.path != "/":
        raise NotConnected(f"{text!r} is not a URL like https://desk.example.com, with no path.")
    return f"{url.scheme}://{url.netloc.decode()}"


def _config_folder() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    chosen = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return chosen if chosen.is_absolute() else Path.home() / ".config"


def _load(profile: str) -> Connection | None:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", profile):
        raise NotConnected("A profile takes only letters, digits, - and _.")
    path = _config_folder() / "forkdesk/connections" / f"{profile}.json"
    try:
        saved = json.loads(path.read_bytes())
        return Connection(saved["url"], saved["token"])
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise NotConnected(f"Cannot read {path}. Delete it and run `forkdesk connect`.") from error
