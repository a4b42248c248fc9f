"""The server and the repository that a clone's or a page's address names."""

import re
from typing import NamedTuple

_HOST = r"(?P<host>[A-Za-z0-9.-]+)"
_URL = re.compile(rf"(?P<scheme>https?|ssh|git)://(?:[^/]*@)?{_HOST}(?P<port>:\d+)?/(?P<path>.*)")
_SCP_STYLE = re.compile(rf"[\w.-]+@{_HOST}:/?(?P<path>.*)")
_PATH = re.compile(r"(?P<prefix>(?:[\w.-]+/)*)(?P<repository>[\w.-]+/[\w.-]+?)(?:\.git)?/?", re.ASCII)


class Address(NamedTuple):
    host: str
    server_url: str  # with any path that comes before the owner, and without credentials
    repository: str  # "owner/name"


def parse_address(url: str) -> Address | None:
    """`git@github.com:acme/shop.git` gives `https://github.com` and `acme/shop`."""
    found = _URL.fullmatch(url) or _SCP_STYLE.fullmatch(url)
    path = _PATH.fullmatch(found["path"]) if found else None
    if not found or not path or {".", ".."} & set(found["path"].split("/")):
        return None
    host, scheme = found["host"].lower(), found.groupdict().get("scheme") or "ssh"
    origin = f"{scheme}://{host}{found['port'] or ''}" if scheme.startswith("http") else f"https://{host}"
    return Address(host, f"{origin}/{path['prefix']}".rstrip("/"), path["repository"])
