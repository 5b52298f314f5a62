"""Fact-checks from Google's Fact Check Tools API."""

import os
from collections.abc import Iterator
from typing import Any

import httpx
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from mmic.errors import MmicError

ADDRESS = "https://factchecktools.googleapis.com/v1alpha1/claims:search"
KEY = "GOOGLE_API_KEY"
PAGE_SIZE, MAX_PAGES = 100, 100


def search_claims(query: str, language: str | None, publisher: str | None) -> Iterator[Any]:
    """The API's claims, a page at a time. The key travels in a header, so no address shows it."""
    key = os.environ.get(KEY, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise MmicError(f"Set {KEY} to a key for Google's Fact Check Tools API.")
    wanted = {"query": query, "languageCode": language, "reviewPublisherSiteFilter": publisher}
    token = None
    with httpx.Client(headers={"X-Goog-Api-Key": key}, timeout=30) as client:
        for _ in range(MAX_PAGES):
            stated = wanted | {"pageSize": str(PAGE_SIZE), "pageToken": token}
            try:
                response = _get(client, {name: value for name, value in stated.items() if value})
                page = response.json()
            except (httpx.HTTPError, ValueError) as error:
                raise MmicError(f"Google's API gave no answer ({type(error).__name__}).") from None
            if response.status_code == 429:
                raise MmicError("The key's quota is used up. Run the command again tomorrow.")
            if not response.is_success:
                cause = str(page.get("error", {}).get("message", response.status_code))
                raise MmicError(f"Google's API refused: {cause.replace(key, '…')}")
            yield from page.get("claims", [])
            if not (token := page.get("nextPageToken")):
                return
    raise MmicError(f"There are more than {PAGE_SIZE * MAX_PAGES:,} results. Narrow the query.")


@retry(
    retry=retry_if_exception_type(httpx.HTTPError),
    stop=stop_after_attempt(3),
    wait=wait_exponential(),
    reraise=True,
)
def _get(client: httpx.Client, parameters: dict[str, str]) -> httpx.Response:
    response = client.get(ADDRESS, params=parameters)
    return response.raise_for_status() if response.is_server_error else response
