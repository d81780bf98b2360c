"""Talking to an arena. It needs none of the server's libraries."""

import logging
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any, Literal, Self, TypeVar
from urllib.parse import quote

import httpx2
import msgspec

from errands.arena import shapes
from errands.arena.shapes import API, Refusal
from errands.core.codec import encode
from errands.core.connections import connection_options, is_loopback
from errands.core.errors import ErrandsError, InputError
from errands.core.storage import new_folder
from errands.core.text import defused
from errands.core.version import VERSION
from errands.formats.unzip import unzip

T = TypeVar("T")
URL_VARIABLE, TOKEN_VARIABLE = "ERRANDS_ARENA_URL", "ERRANDS_ARENA_TOKEN"
_EXAMPLE = "https://arena.example.org"
_QUICK, _SLOW = httpx2.Timeout(30), httpx2.Timeout(3600, connect=30)  # Composing and regrading take minutes.
_SHORT_WAIT, _TRIES = 5, 20

log = logging.getLogger(__name__)


class Unreachable(ErrandsError):
    """The arena did not answer, or failed. The request may or may not have been carried out."""


class Overview(msgspec.Struct, frozen=True):
    """What `errands arena status --json` prints. `versions` is None for one who can have none."""

    arena: shapes.About
    user: shapes.User | None
    race: shapes.Race | None
    versions: list[shapes.Version] | None


class Client:
    """What is left out comes from `ERRANDS_ARENA_URL` and `ERRANDS_ARENA_TOKEN`."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        address = _checked((url or os.environ.get(URL_VARIABLE, "")).strip())
        token = (os.environ.get(TOKEN_VARIABLE, "") if token is None else token).strip()
        if not re.fullmatch(r"[!-~]*", token):
            raise InputError(f"the token holds a space or a character that no token has; set {TOKEN_VARIABLE} again")
        if token and address.scheme == "http" and not is_loopback(address.host):
            log.warning(f"{address.host} is reached without TLS, so anyone on the way can read your token.")
        self.url, self._has_token = str(address).rstrip("/").removesuffix(API), bool(token)
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx2.Client(base_url=self.url + API, headers=headers, **connection_options(address))

    def about(self) -> shapes.About:
        return self._json(shapes.About, "GET", "/arena")

    def me(self) -> shapes.User | None:
        """None if no token was given."""
        return self._json(shapes.User, "GET", "/me") if self._has_token else None

    def log(self) -> list[shapes.Event]:
        return self._json(list[shapes.Event], "GET", "/log")

    def overview(self) -> Overview:
        about, me = self.about(), self.me()
        race = self.race(about.race) if about.race else None
        return Overview(about, me, race, self.versions() if me and me.role != "validator" else None)

    def download_suite(self, out: Path, race: int | None = None) -> str:
        """The public suite, or a race's cohort. Returns its digest."""
        digest = _cohort_of(self.race(race)) if race else self.about().public_suite
        self._unpack(f"/suites/{digest}", out)
        return digest

    # Users

    def users(self) -> list[shapes.User]:
        return self._json(list[shapes.User], "GET", "/users")

    def add_user(self, name: str, role: shapes.Role) -> shapes.Credentials:
        return self._json(shapes.Credentials, "POST", "/users", shapes.NewUser(name, role))

    def new_token(self, name: str) -> shapes.Credentials:
        return self._json(shapes.Credentials, "POST", f"/users/{_segment(name)}/token")

    def revoke(self, name: str) -> shapes.User:
        return self._json(shapes.User, "DELETE", f"/users/{_segment(name)}/token")

    # Versions

    def submit(self, source: bytes) -> shapes.Version:
        return self._read(shapes.Version, self._send("POST", "/versions", lambda: source, _SLOW))

    def versions(self) -> list[shapes.Version]:
        return self._json(list[shapes.Version], "GET", "/versions")

    def version(self, version: int) -> shapes.Version:
        return self._json(shapes.Version, "GET", f"/versions/{version}")

    def source(self, version: int) -> bytes:
        return self._send("GET", f"/versions/{version}/source")

    def choose(self, version: int | None) -> list[shapes.Version]:
        return self._json(list[shapes.Version], "PUT", "/me/choice", shapes.VersionChoice(version))

    def download_run(self, version: shapes.Version, out: Path, run: str | None = None) -> None:
        """By default, its run on the public suite."""
        if not (run := run or (version.public.run if version.public else None)):
            raise InputError(f"version {version.id} has no run on the public suite: its status is {version.status}")
        self._unpack(f"/runs/{_segment(run)}", out)

    def reviews(self) -> list[shapes.Version]:
        return self._json(list[shapes.Version], "GET", "/reviews")

    def review(self, version: int, decision: Literal["accept", "reject"], reason: str) -> shapes.Version:
        return self._json(
            shapes.Version, "POST", f"/versions/{version}/review", shapes.ReviewDecision(decision, reason)
        )

    # Races

    def races(self) -> list[shapes.Race]:
        return self._json(list[shapes.Race], "GET", "/races")

    def race(self, race: int | None = None) -> shapes.Race:
        """Here and below, None means the newest."""
        return self._json(shapes.Race, "GET", self._race_path(race))

    def open_race(self, new: shapes.NewRace) -> shapes.Race:
        return self._json(shapes.Race, "POST", "/races", new, _SLOW)

    def freeze(self, race: int | None = None, force: str | None = None) -> shapes.Race:
        return self._json(shapes.Race, "POST", f"{self._race_path(race)}/freeze", shapes.Override(force), _SLOW)

    def drop(self, version: int, reason: str, race: int | None = None) -> shapes.Race:
        path = f"{self._race_path(race)}/entries/{version}/drop"
        return self._json(shapes.Race, "POST", path, shapes.GivenReason(reason))

    def close_race(self, race: int | None = None, force: str | None = None) -> shapes.Race:
        return self._json(shapes.Race, "POST", f"{self._race_path(race)}/close", shapes.Override(force), _SLOW)

    def cancel(self, reason: str, race: int | None = None) -> shapes.Race:
        return self._json(shapes.Race, "POST", f"{self._race_path(race)}/cancel", shapes.GivenReason(reason))

    # Leases

    def workload(self) -> shapes.Workload:
        return self._json(shapes.Workload, "GET", "/queue")

    def claim(self) -> shapes.Lease | None:
        reply = self._send("POST", "/leases", lambda: encode(shapes.Claim(VERSION)))
        return None if reply == b"null" else self._read(shapes.Lease, reply)

    def heartbeat(self, lease: str, progress: shapes.RunProgress | None = None) -> shapes.Lease:
        return self._json(shapes.Lease, "POST", f"/leases/{lease}/heartbeat", progress)

    def leased_source(self, lease: str) -> bytes:
        return self._send("GET", f"/leases/{lease}/source")

    def leased_suite(self, lease: str, out: Path) -> None:
        self._unpack(f"/leases/{lease}/suite", out)

    def upload(self, lease: str, lines: Callable[[], Iterable[bytes]]) -> shapes.LeaseOutcome:
        """`lines` is called for each try."""
        return self._read(shapes.LeaseOutcome, self._send("PUT", f"/leases/{lease}/run", lines, _SLOW))

    def give_up(self, lease: str, reason: str) -> shapes.LeaseOutcome:
        return self._json(
            shapes.LeaseOutcome, "POST", f"/leases/{lease}/void", shapes.GivenReason(defused(reason[:2000]))
        )

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _race_path(self, race: int | None) -> str:
        if race is None and (race := self.about().race) is None:
            raise InputError("this arena has had no race; its operator opens one with `errands arena race open`")
        return f"/races/{race}"

    def _json(self, shape: type[T], method: str, path: str, body: object = None, timeout: httpx2.Timeout = _QUICK) -> T:
        try:
            content = b"" if body is None else encode(body)
        except UnicodeEncodeError:
            raise InputError("an argument holds bytes that are not UTF-8 text; type it again") from None
        return self._read(shape, self._send(method, path, lambda: content, timeout))

    def _read(self, shape: type[T], reply: bytes) -> T:
        try:
            return msgspec.json.decode(reply, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"{self.url} does not answer as an arena would ({error}); check --server") from error

    def _unpack(self, path: str, out: Path) -> None:
        with new_folder(out) as folder, tempfile.TemporaryDirectory(prefix="errands-") as scratch:
            with (archive := Path(scratch, "download.zip")).open("wb") as file:
                self._send("GET", path, timeout=_SLOW, into=file)
            unzip(archive, folder)

    def _send(
        self,
        method: str,
        path: str,
        content: Callable[[], Any] = bytes,
        timeout: httpx2.Timeout = _QUICK,
        into: IO[bytes] | None = None,
    ) -> bytes:
        """A short wait that the arena asks for is sat out."""
        tries = 0
        while True:
            try:
                with self._http.stream(method, path, content=content(), timeout=timeout) as response:
                    if response.is_success and into:
                        into.writelines(response.iter_bytes())
                        return b""
                    reply = response.read()
            except httpx2.HTTPError as error:
                cause = str(error).rstrip(".") or type(error).__name__
                is_untrusted = "CERTIFICATE_VERIFY_FAILED" in cause
                fix = (
                    "if it is private, name it in SSL_CERT_FILE"
                    if is_untrusted
                    else "check that it is up, and --server"
                )
                raise Unreachable(f"cannot reach {self.url}: {cause}; {fix}") from error
            if response.is_success:
                return reply
            refusal = self._refusal(response, reply)
            if refusal.wait is None or refusal.wait > _SHORT_WAIT or (tries := tries + 1) >= _TRIES:
                raise Unreachable(f"{self.url}: {refusal}") if refusal.status >= 500 else refusal
            if tries == 1:
                log.info(f"Waiting {refusal.wait:g} s to try again: {str(refusal).partition(';')[0]}.")
            time.sleep(refusal.wait)

    def _refusal(self, response: httpx2.Response, reply: bytes) -> Refusal:
        status, wait = response.status_code, response.headers.get("retry-after", "")
        try:
            message = msgspec.json.decode(reply, type=shapes.ErrorReply).error
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):  # A proxy's own page, say.
            message = f"the answer was {status} {response.reason_phrase}, and not an arena's; check --server"
        if status == 401 and not self._has_token:
            message = f"this needs a token; put the one from the arena's operator in {TOKEN_VARIABLE}"
        return Refusal(status, message, float(wait) if status == 429 and wait.isdecimal() else None)


def _cohort_of(race: shapes.Race) -> str:
    if race.cohort:
        return race.cohort
    if race.ended:
        raise InputError(f"race {race.id} has no cohort, as it was cancelled before one was made; give another --race")
    raise InputError(f"race {race.id} is {race.phase}, and its cohort is secret; ask again once the race is over")


def _checked(url: str) -> httpx2.URL:
    if not url:
        raise InputError(f"no arena is named; give --server URL, or set {URL_VARIABLE}")
    try:
        address = httpx2.URL(url)
        is_sound = address.scheme in ("http", "https") and address.host and (address.port or 0) <= 65535
    except (httpx2.InvalidURL, UnicodeError):
        is_sound = False
    if not is_sound or address.userinfo or address.query or address.fragment:
        raise InputError(f"--server is not a plain http or https address; write it like {_EXAMPLE}")
    return address


def _segment(text: str) -> str:
    """Dots too, or ".." would lead elsewhere."""
    return quote(text, safe="", errors="replace").replace(".", "%2E")
