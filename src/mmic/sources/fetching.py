"""Fetching many small files from other people's servers, politely."""

import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime

import httpx
from tenacity import RetryError, Retrying, retry_if_exception_type, stop_after_attempt

import mmic
from mmic.errors import MmicError

CONNECTIONS_A_HOST = 4
SECONDS_BETWEEN_REQUESTS = 0.1  # to one host
MAX_BYTES = 20_000_000
MAX_SECONDS = 30
ATTEMPTS = 3
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 600
MAX_FAILURES_IN_A_ROW = 50
MAX_REFUSALS_IN_A_ROW = 3  # by one host; a single picture may simply be private
REFUSED = {401, 403, 407, 451}
CARRIES_ON = "it carries on where it stopped."


class Unavailable(Exception):
    """The file could not be had now, though it may be later."""


class Refused(MmicError):
    """The host would not give this file. That says nothing of whether the link is dead."""


@dataclass
class Host:
    connections: threading.Semaphore = field(
        default_factory=lambda: threading.Semaphore(CONNECTIONS_A_HOST)
    )
    lock: threading.Lock = field(default_factory=threading.Lock)
    next_request: float = 0
    refusals: int = 0
    status: int = 0  # of its latest answer

    def pause(self, seconds: float) -> None:
        self.next_request = max(self.next_request, time.monotonic() + seconds)

    def wait_for_turn(self, stop: threading.Event) -> None:
        with self.lock:
            # A pause may begin during the wait.
            while (delay := self.next_request - time.monotonic()) > 0 and not stop.wait(delay):
                pass
            self.pause(SECONDS_BETWEEN_REQUESTS)


class Fetcher:
    """Shared between threads."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self._hosts: defaultdict[bytes, Host] = defaultdict(Host)
        self._lock = threading.Lock()
        self._failures = 0
        agent = {"User-Agent": f"mmic/{mmic.__version__} (research data set download)"}
        self._client = httpx.Client(headers=agent, follow_redirects=True, timeout=MAX_SECONDS)

    def get(self, url: str) -> bytes | None:
        """The file, or None if the link is dead or the file is past a limit."""
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            return None
        if address.scheme not in ("http", "https"):
            return None
        with self._lock:
            host = self._hosts[address.netloc]
        retried = retry_if_exception_type((Unavailable, httpx.HTTPError))
        with suppress(RetryError):
            for attempt in Retrying(stop=stop_after_attempt(ATTEMPTS), retry=retried):
                with attempt, host.connections:
                    # The pause is the host's, not this thread's, so that all requests to it wait.
                    pause = FIRST_PAUSE_SECONDS * 2 ** (attempt.retry_state.attempt_number - 1)
                    content = self._request(address, host, pause)
                    self._failures = 0
                    return content
        if host.status == 429:
            raise MmicError(
                f"{address.host} keeps answering 429, Too Many Requests.\n"
                f"Wait an hour, then run the command again: {CARRIES_ON}"
            )
        self._failures += 1
        if self._failures >= MAX_FAILURES_IN_A_ROW and not self.stop.is_set():
            raise MmicError(
                f"{self._failures} downloads in a row have failed.\n"
                f"Check the network, then run the command again: {CARRIES_ON}"
            )
        raise Unavailable

    def _request(self, address: httpx.URL, host: Host, pause: float) -> bytes | None:
        host.wait_for_turn(self.stop)
        if self.stop.is_set():
            raise Unavailable
        deadline = time.monotonic() + MAX_SECONDS
        with self._client.stream("GET", address) as response:
            host.status = response.status_code
            host.refusals = host.refusals + 1 if host.status in REFUSED else 0
            if response.status_code in REFUSED:
                refusal = (
                    f"{address.host} refuses its pictures ({response.status_code}, "
                    f"{response.reason_phrase}). It may block this network or country.\n"
                    f"Run the command again later, or on another network: {CARRIES_ON}"
                )
                raise (Refused if host.refusals < MAX_REFUSALS_IN_A_ROW else MmicError)(refusal)
            if response.status_code in (408, 429) or response.is_server_error:
                pause = _retry_after(response) or pause
                if pause > LONGEST_PAUSE_SECONDS:
                    raise MmicError(
                        f"{address.host} asks for a pause of {pause / 60:.0f} minutes.\n"
                        f"Run the command again after that: {CARRIES_ON}"
                    )
                host.pause(pause)
                raise Unavailable
            if not response.is_success:
                return None
            content = bytearray()
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_BYTES or time.monotonic() > deadline:
                    return None
            return bytes(content)


def _retry_after(response: httpx.Response) -> float | None:
    """The header holds seconds or a date."""
    value = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return (
            int(value)
            if value.isdigit()
            else parsedate_to_datetime(value).timestamp() - time.time()
        )
    return None
