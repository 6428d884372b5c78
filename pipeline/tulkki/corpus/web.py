"""HTTP, with retries, and with failures put in words."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.exceptions import HTTPError, MaxRetryError, ProtocolError, ReadTimeoutError

from tulkki.corpus.readers.files import MAX_UNPACKED_BYTES
from tulkki.errors import UserError
from tulkki.progress import bar

RETRIES = urllib3.Retry(
    total=None,
    connect=2,
    read=2,
    status=2,
    other=0,
    redirect=10,
    backoff_factor=0.5,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    raise_on_status=False,
    # A server may ask for hours, and a nightly run has the last good copy to go on with.
    respect_retry_after_header=False,
)
_TIMEOUT = urllib3.Timeout(connect=15, read=120)
_BODY_ATTEMPTS = 3
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class _CutShort(UserError):
    pass


def _shown(url: str) -> str:
    """Without a password or a query, which can hold a token."""
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", url)


@contextmanager
def _get(url: str, headers: Mapping[str, str]) -> Iterator[urllib3.BaseHTTPResponse]:
    try:
        parts = urlsplit(url)
        proxy = None if proxy_bypass(parts.hostname or "") else getproxies().get(parts.scheme)
        login = urllib3.util.parse_url(proxy).auth if proxy else None
        proxy_headers = urllib3.make_headers(proxy_basic_auth=login)
        with urllib3.ProxyManager(proxy, proxy_headers=proxy_headers) if proxy else urllib3.PoolManager() as pool:
            sent = {"User-Agent": "tulkki", **headers}
            with pool.request(
                "GET", url, headers=sent, retries=RETRIES, timeout=_TIMEOUT, preload_content=False
            ) as got:
                if got.status != 200 and not (got.status == 304 and headers):
                    advice = "Try again later." if got.status >= 429 else "Check the address."
                    raise UserError(f"{_shown(url)} answered {got.status} {got.reason}. {advice}")
                yield got
    except (ProtocolError, ReadTimeoutError) as error:
        raise _CutShort(f"The download of {_shown(url)} was cut short. Try again later.") from error
    except (HTTPError, ValueError) as error:
        cause = re.sub(r"^.*?[>)]: ", "", str(error.reason if isinstance(error, MaxRetryError) else error))
        raise UserError(f"{_shown(url)} cannot be reached ({cause}). Check the address and the network.") from error


def _refuse_page(url: str, start: bytes) -> None:
    # The declared type proves nothing: servers call TSV text/html, and error pages application/zip.
    if re.match(rb"(?is)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|title|h1)[\s>]", start):
        raise UserError(f"{_shown(url)} sent an HTML page instead of data. Check the address, or try again later.")


def content(url: str) -> bytes:
    with _get(url, {}) as response:
        body = response.read()
    _refuse_page(url, body)
    return body


def download(url: str, path: Path, conditions: Mapping[str, str], title: str) -> dict[str, str] | None:
    """Writes the file, and gives the headers that ask whether it has changed; None where it has not."""
    attempt = 1
    while True:
        try:
            with _get(url, conditions) as response, path.open("wb") as file:
                if response.status == 304:
                    return None
                _copy(url, response, file, title)
                return {ask: response.headers[told] for told, ask in _CONDITIONS.items() if told in response.headers}
        except _CutShort:
            # urllib3 retries only until the headers have come.
            if attempt == _BODY_ATTEMPTS:
                raise
            attempt += 1


def _copy(url: str, response: urllib3.BaseHTTPResponse, file: IO[bytes], title: str) -> None:
    with bar(f"Downloading {title}", response.length_remaining) as update:
        for chunk in response.stream(2**18):
            if not file.tell():
                _refuse_page(url, chunk)
            file.write(chunk)
            if file.tell() > MAX_UNPACKED_BYTES:
                raise UserError(f"{_shown(url)} is over {MAX_UNPACKED_BYTES / 2**30:g} GB, which is the limit.")
            update(file.tell())
    if not file.tell():
        raise UserError(f"{_shown(url)} sent an empty file. Try again later.")
