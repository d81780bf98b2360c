"""A run's options: one class, from which its flags, its keywords and the `settings` of `run.json` all come."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from errands.agents.harness.options import HarnessOptions
from errands.core.errors import InputError, require_at_least, unknown
from errands.core.kind import Kind
from errands.core.limits import require_counts
from errands.core.options import Option, option_fields, parse_options
from errands.models.endpoints import Endpoint
from errands.models.meter import Caps

EXECUTORS = ("local", "ray")
JOBS_WITH_A_MODEL = 4
JUDGE_WINDOW = 128_000
# A kind takes one of these only if its `uses` names it.
KIND_SPECIFIC = frozenset(("shopper", "web", "searxng", "image_model", "judge", "votes", "chat"))
CHAT = "chat:"  # Before the address of an assistant that only chats.
_SANDBOX = (
    "--sandbox keeps your own agent from your files and the network as well as from the answers. "
    "--no-sandbox confines neither the agent nor the code that it runs."
)


class ChatOptions(msgspec.Struct, frozen=True, kw_only=True):
    """What a run keeps of an assistant that only chats. The file's content is never kept."""

    file: Annotated[
        str | None, Option("Describes a chat endpoint that is not in OpenAI's format.", "FILE.toml", keyword="chat")
    ] = None
    model: str = ""  # For the request's `model` field.
    digest: str = ""


class RunOptions(msgspec.Struct, frozen=True, kw_only=True):
    """How a run is played. It is stored as it is, so a new field needs a default."""

    model: Annotated[Endpoint | None, Option("The agent's model.", "MODEL", on_resume=True)] = None
    allowed_models: Annotated[
        tuple[Endpoint, ...],
        Option("Another model that the agent may call. Repeatable.", "MODEL", "--allow-model", "allow_models"),
    ] = ()
    shopper: Annotated[
        Endpoint | None, Option("A model that reads messages for the customer.", "MODEL", on_resume=True)
    ] = None
    repeats: Annotated[int, Option("Episodes for each task.", "N")] = 1
    jobs: Annotated[int, Option("Episodes at once. Default: 1, or 4 with a model.", "N", on_resume=True)] = 1
    executor: Annotated[
        str,
        Option("Where episodes are played. With ray, --jobs is by default for each core.", "local|ray", on_resume=True),
    ] = "local"
    address: Annotated[
        str | None, Option("The Ray cluster. Default: RAY_ADDRESS, or a private one here.", "HOST:PORT", on_resume=True)
    ] = None
    timeout: Annotated[
        float, Option("The agent's time for one episode. Default: 600, or the kind's own.", "SECONDS", on_resume=True)
    ] = Kind.timeout
    sandbox: Annotated[bool | None, Option(_SANDBOX)] = None
    caps: Caps = Caps()
    harness: HarnessOptions | None = None  # Set if the agent is the harness.
    chat: ChatOptions | None = None  # Set if the agent only chats.
    web: Annotated[bool, Option("Offer web search, paper search and fetch_page.")] = False
    searxng: Annotated[str | None, Option("Search with this SearXNG server. Implies --web.", "URL")] = None
    image_model: Annotated[
        Endpoint | None, Option("Offer generate_image with this model.", "MODEL", on_resume=True)
    ] = None
    judge: Annotated[Endpoint | None, Option("The model that judges what code cannot check.", "MODEL")] = None
    judge_alias: str | msgspec.UnsetType = msgspec.UNSET  # If another judge of the run has its model's name.
    votes: Annotated[int, Option("Ask the judge this often, and take the majority.", "N")] = 1
    judge_window: int = JUDGE_WINDOW
    hands_over: bool = False  # The run is one request of a user's, whose result is laid out for them.

    def __post_init__(self) -> None:
        require_at_least("--repeats", self.repeats, 1)
        require_at_least("--jobs", self.jobs, 1)
        if self.executor not in EXECUTORS:
            raise unknown("--executor", self.executor, EXECUTORS)
        if self.address and self.executor != "ray":
            raise InputError("--address names a Ray cluster; add --executor ray")
        require_at_least("--votes", self.votes, 1)
        require_at_least("--context-window", self.judge_window, 4000)
        if not 0 < self.timeout < math.inf:
            raise InputError(f"--timeout must be a number of seconds above 0, not {self.timeout!r}")

    @property
    def judge_name(self) -> str:
        """The name that the judge's votes are kept under. It is empty if there is no judge."""
        return (self.judge_alias or self.judge.model) if self.judge else ""

    @property
    def agent_models(self) -> tuple[Endpoint, ...]:
        """The models that the agent may call. `episode.chat` uses the first."""
        return ((self.model,) if self.model else ()) + self.allowed_models

    @property
    def endpoints(self) -> tuple[Endpoint, ...]:
        """The chat models of the agent and the customer."""
        return self.agent_models + ((self.shopper,) if self.shopper else ())

    @property
    def key_variables(self) -> set[str | None]:
        return {endpoint.key_variable for endpoint in (*self.endpoints, self.image_model, self.judge) if endpoint}


def is_chat(agent: object, keywords: Mapping[str, object]) -> bool:
    return "chat" in keywords or (isinstance(agent, str) and agent.startswith(CHAT))


def default_agent(kind: Kind, keywords: Mapping[str, object]) -> str:
    if "chat" in keywords:
        from errands.bridges.chat import public_address, read_format

        return CHAT + public_address(read_format(str(keywords["chat"])).url)
    if keywords.keys() & option_fields(HarnessOptions).keys():
        return "harness"
    return kind.default_agent or ("react" if "model" in keywords else "baseline")


def needs_own_process(agent: object, keywords: Mapping[str, object]) -> bool:
    """A function is called in the caller's process, unless it is limited or sent away."""
    is_limited = "jobs" in keywords or "timeout" in keywords or bool(keywords.get("sandbox"))
    return not callable(agent) or is_limited or keywords.get("executor", "local") != "local"


def run_options(kind: Kind, agent: object, keywords: Mapping[str, object]) -> RunOptions:
    """The options of a new run. `keywords` holds only those that were given."""
    require_counts(**keywords)
    if "votes" in keywords and "judge" not in keywords:
        raise InputError("--votes is given, but no judge; name one with --judge")
    if agent != "harness" and (
        own := [f.flag for name, f in option_fields(HarnessOptions).items() if name in keywords]
    ):
        raise InputError(f"only the harness takes {', '.join(own)}; leave that out, or use --agent harness")
    chat = _chat_options(kind, agent, keywords) if is_chat(agent, keywords) else None
    if chat:  # Its model is only a name in the request.
        keywords = {name: value for name, value in keywords.items() if name not in ("chat", "model")}
    waits_on_models = needs_own_process(agent, keywords) and keywords.keys() & {"model", "shopper"}
    defaults = RunOptions(
        timeout=kind.timeout,
        jobs=JOBS_WITH_A_MODEL if waits_on_models or chat else 1,
        chat=chat,
        harness=HarnessOptions() if agent == "harness" else None,
    )
    options = parse_options(RunOptions, keywords, defaults)
    return options if options.searxng is None else replace(options, web=True, searxng=_searxng(options.searxng))


def _chat_options(kind: Kind, agent: object, keywords: Mapping[str, object]) -> ChatOptions:
    from errands.bridges.chat import read_format

    if not is_chat(agent, {}):
        raise InputError("--chat describes an assistant that only chats; give --agent chat:URL, or leave --agent out")
    if "chat" not in kind.uses:
        raise InputError(f"{kind.name} tasks need tools, which an assistant that only chats lacks; use --kind retail")
    is_idle = {"--allow-model": "allow_models" in keywords, "--executor": keywords.get("executor", "local") != "local"}
    is_idle["--base-url"] = "base_url" in keywords and not keywords.keys() & {"shopper", "judge", "writer"}
    if flags := [flag for flag, is_given in is_idle.items() if is_given]:
        raise InputError(f"an assistant that only chats runs at its own address; leave out {', '.join(flags)}")
    file = str(Path(str(keywords["chat"])).resolve()) if "chat" in keywords else None
    return ChatOptions(file=file, model=str(keywords.get("model", "")), digest=read_format(file).digest)


def _searxng(url: str) -> str:
    """No message repeats the address, which may hold a secret."""
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError("--searxng is not an http or https address; write it like http://127.0.0.1:8888")
    if "@" in parts.netloc or parts.query:
        raise InputError("--searxng holds a password or a query, which a run would store; give the address alone")
    return url
