"""Where a model is served, and which variable holds its key."""

import os
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

import msgspec

from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.models.options import ROLES, options_by_role


class Provider(NamedTuple):
    base_url: str
    key_variable: str | None
    api: Literal["responses", "messages"] | msgspec.UnsetType = msgspec.UNSET


DEFAULT_KEY = "OPENAI_API_KEY"
PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", DEFAULT_KEY, "responses"),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "anthropic": Provider("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "messages"),
    "gemini": Provider("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "ollama": Provider("http://127.0.0.1:11434/v1", None),
}
_HOSTED = {urlsplit(provider.base_url).hostname: provider for provider in PROVIDERS.values() if provider.key_variable}

# Some model names hold an @ themselves, so only one that is followed by a scheme or a port begins an address.
_OWN_ADDRESS = re.compile(r"@(?=\w+://|localhost|[\w.\[\]:-]+:\d+(?:/|$))")
_EXAMPLE = "http://127.0.0.1:8080/v1"


class Endpoint(msgspec.Struct, frozen=True):
    """A model at an address. It holds no secret, so it is safe to store."""

    model: str
    base_url: str
    key_variable: str | None = None
    api: Literal["responses", "messages"] | msgspec.UnsetType = msgspec.UNSET  # If it is not Chat Completions.
    options: JsonObject | msgspec.UnsetType = msgspec.UNSET  # Parameters that the user has set for every request.

    def __hash__(self) -> int:
        return hash((self.model, self.base_url))

    @classmethod
    def from_option(cls, name: str, keyword: str, keywords: Mapping[str, Any]) -> "Endpoint":
        """As a flag or a keyword names it, with the parameters that the other keywords set for its role."""
        return resolve_endpoint(name, keywords.get("base_url")).with_options(keyword, keywords)

    def with_options(self, keyword: str, keywords: Mapping[str, Any]) -> "Endpoint":
        chosen = options_by_role(keywords).get(ROLES.get(keyword, ""))
        return msgspec.structs.replace(self, options=(self.options or {}) | chosen) if chosen else self

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    def key(self) -> str | None:
        """The key, read from the environment. A server of the user's own may do without the default one."""
        if self.key_variable is None:
            return None
        key = os.environ.get(self.key_variable, "").strip()
        if not key and (self.key_variable != DEFAULT_KEY or self.host in _HOSTED):
            fix = ", or name your own server with --base-url" if self.key_variable == DEFAULT_KEY else ""
            raise InputError(f"model {self.model} at {self.base_url} needs a key; set {self.key_variable}{fix}")
        if not re.fullmatch(r"[ -~]*", key):
            raise InputError(f"{self.key_variable} holds a line break or a character that no key has; set it again")
        return key or None


def resolve_endpoint(model: str, base_url: str | None = None) -> Endpoint:
    """Read `[PROVIDER:]NAME[@URL[#KEY_VARIABLE]]`. `base_url` serves a name that has neither provider nor URL."""
    name, *own_address = _OWN_ADDRESS.split(model.strip(), maxsplit=1)
    prefix, colon, rest = name.partition(":")
    provider = PROVIDERS.get(prefix.lower()) if colon else None
    name = rest if provider else name
    if not name or not name.isprintable() or "://" in name:
        raise InputError(f"the model has no usable name; write NAME, PROVIDER:NAME or NAME@{_EXAMPLE}")
    if own_address:
        endpoint = _at_own_address(name, own_address[0], provider)
    elif provider:
        endpoint = Endpoint(name, *provider)
    elif base_url:
        endpoint = Endpoint(name, _checked(base_url, "--base-url"), DEFAULT_KEY)
    else:
        url = os.environ.get("OPENAI_BASE_URL") or PROVIDERS["openai"].base_url
        endpoint = Endpoint(name, _checked(url, "OPENAI_BASE_URL"), DEFAULT_KEY)
    endpoint.key()
    return endpoint


def _at_own_address(name: str, address: str, provider: Provider | None) -> Endpoint:
    """A run may talk to several servers, so this one gets no key that was meant for another."""
    url, _, variable = address.partition("#")
    url = _checked(url, f"the address of model {name}")
    if variable and variable not in os.environ:  # It is not shown, since it may be the key itself.
        raise InputError(f"model {name}: no variable has the name after #; set one to the key, and give its name there")
    owner = provider or _HOSTED.get(urlsplit(url).hostname)
    key_variable = variable or (owner.key_variable if owner else None)
    return Endpoint(name, url, key_variable, provider.api if provider else msgspec.UNSET)


def _checked(url: str, place: str) -> str:
    """No message repeats the address, which may hold a secret."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        sound = parts.scheme in ("http", "https") and host != b"" and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not url.isprintable() or " " in url:
        raise InputError(f"{place} is not an http or https address; write it like {_EXAMPLE}")
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise InputError(f"{place} holds a password or a query, which a run would store; put the key in a variable")
    return re.sub("(/chat/completions|(?<=/v1)/(responses|messages))$", "", url.rstrip("/"))
