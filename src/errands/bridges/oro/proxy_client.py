"""The module that ORO's agents import as `src.agent.proxy_client`. It runs in the agent's process."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

_PACKAGES = ("src", "src.agent")
_MODULE = "src.agent.proxy_client"


class ProxyResult(NamedTuple):
    """Either `data`, or an `error` with the HTTP `status` (None if there was no reply) and the `body` as text."""

    data: Any = None
    error: dict[str, Any] | None = None

    @property
    def ok(self) -> bool:
        return self.error is None


class ProxyClient:
    """Talks to `SANDBOX_PROXY_URL`. The runner retries models and keeps the time, so settings have no effect."""

    def __init__(self, proxy_url: str | None = None, timeout: object = None, *_: object, **settings: object) -> None:
        # Agents read these and set them. ORO's own address, which some name, leads nowhere here.
        self.proxy_url = os.environ.get("SANDBOX_PROXY_URL") or proxy_url
        self.timeout, self.api_key, self.max_retries = timeout, settings.get("api_key"), settings.get("max_retries", 3)
        self.headers: dict[str, str] = {}

    def get(self, path: str, params: Mapping[str, Any] | None = None) -> Any:
        """The reply, or None if the request failed."""
        return _exchange("GET", f"{path}?{urlencode(params, doseq=True)}" if params else path, None, {}).data

    def post(self, path: str, json_data: object = None) -> Any:
        """The reply, or None if the request failed."""
        return self.post_verbose(path, json_data).data

    def post_verbose(self, path: str, json_data: object = None) -> ProxyResult:
        return _exchange("POST", path, json.dumps(json_data).encode(), self.headers)

    async def post_verbose_async(self, path: str, json_data: object = None) -> ProxyResult:
        import asyncio

        return await asyncio.to_thread(self.post_verbose, path, json_data)


def _exchange(method: str, path: str, body: bytes | None, headers: Mapping[str, str]) -> ProxyResult:
    # Unlike urllib, this pays no heed to HTTP_PROXY. Most agents are not ORO's, and never need it loaded.
    from http.client import HTTPConnection, HTTPException

    base = urlsplit(os.environ.get("SANDBOX_PROXY_URL", ""))
    if not base.netloc:
        raise RuntimeError("SANDBOX_PROXY_URL is not set; start this agent with `errands run --agent FILE`")
    connection = HTTPConnection(base.netloc)
    try:
        connection.request(method, f"/{path.lstrip('/')}", body, {"Content-Type": "application/json", **headers})
        response = connection.getresponse()
        text = response.read().decode(errors="replace")
        if response.status == 200:
            return ProxyResult(json.loads(text))
        return ProxyResult(error={"kind": "upstream", "status": response.status, "body": text})
    except (OSError, HTTPException, ValueError) as error:
        return ProxyResult(error={"kind": "network", "status": None, "body": str(error)})
    finally:
        connection.close()


def install() -> None:
    """Make `from src.agent.proxy_client import ProxyClient` give this client, in this process."""
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    """Supplies the client, and the packages above it where the user has none. Their own `src` stays importable."""

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name == _MODULE:
            return ModuleSpec(name, cls)  # type: ignore[arg-type]
        if name not in _PACKAGES:
            return None
        others = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not cls)
        spec = next(filter(None, others), None) or ModuleSpec(name, None, is_package=True)
        if spec.submodule_search_locations is None:  # Nothing is looked for below a plain module like `src/agent.py`.
            sys.modules[_MODULE] = sys.modules[__name__]
        return spec

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        """The usual kind of module will do."""

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        vars(module).update(ProxyClient=ProxyClient, PostResult=ProxyResult)
