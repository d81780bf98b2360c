"""A reasoning model on loopback, served as OpenAI, Anthropic or a chat-only host serves one.

Each API refuses what its provider's documentation says that it refuses, in the provider's words. Nothing here uses the
product's translations. `think(turn, request)` gives a turn's move: text, or a tool's name and arguments.
"""

import json
import re

from tests.support.endpoint import Answer, ScriptedEndpoint, reply

_NO_TOOLS_ON_CHAT = (
    "Function tools with reasoning_effort are not supported for {model} in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)
_RESPONSES = """model input instructions tools tool_choice parallel_tool_calls include store reasoning text top_p
    max_output_tokens metadata prompt_cache_key client_metadata service_tier temperature"""
_MESSAGES = """model messages system tools tool_choice max_tokens thinking output_config stop_sequences metadata
    cache_control context_management"""


class Refusal(Exception):
    def __init__(self, message, param=None, status=400):
        self.message, self.param, self.status = message, param, status


def require(condition, *refusal):
    if not condition:
        raise Refusal(*refusal)


def moves(*script):
    """A model that makes these moves, and then says goodbye."""
    return lambda turn, request: script[turn] if turn < len(script) else "Goodbye."


class Provider(ScriptedEndpoint):
    """`name` is "openai", "anthropic" or "deepseek", which serves only Chat Completions."""

    def __init__(self, name, think, key="sk-test-0123456789abcdefghij"):
        super().__init__()
        self.name, self.think, self.key = name, think, key
        self.refusals = []
        prefix = "" if name == "deepseek" else f"{name}:"
        self.model = f"{prefix}scripted@{self.url}#PROVIDER_KEY"
        self._paths = {
            "openai": {"responses": self._responses, "chat/completions": self._chat, "embeddings": self._embeddings},
            "anthropic": {"messages": self._messages},
            "deepseek": {"chat/completions": self._chat},
        }[name]

    @property
    def paths(self):
        return [request.path.removeprefix("/v1/") for request in self.requests]

    def answer(self, request):
        self.requests.append(request)
        serve = self._paths.get(request.path.removeprefix("/v1/"))
        given = request.headers.get("x-api-key" if self.name == "anthropic" else "authorization", "")
        try:
            require(serve, f"Invalid URL (POST {request.path})", None, 404)
            require(given.removeprefix("Bearer ") == self.key, "invalid x-api-key", None, 401)
            require(not request.body.get("stream"), "This server does not stream.")
            require('"type": [' not in json.dumps(request.body.get("tools")), "Proto field is not repeating: tools")
            return serve(request.body, request.headers)
        except Refusal as refusal:
            self.refusals.append(refusal.message)
            error = {"type": "invalid_request_error", "message": refusal.message}
            if self.name == "anthropic":
                return Answer({"type": "error", "error": error}, refusal.status)
            return Answer({"error": error | {"param": refusal.param, "code": None}}, refusal.status)

    def _move(self, turn, body, names):
        """Text, or the offered tool whose name ends as the move's does: SDKs put their server's name before it."""
        move = self.think(turn, body) if names else "A title."
        if isinstance(move, str):
            return move, None, None
        return None, next(name for name in names if re.search(f"(^|__){move[0]}$", name)), move[1]

    def _chat(self, body, headers):
        if self.name == "openai":
            require(not body.get("tools"), _NO_TOOLS_ON_CHAT.format(**body), "reasoning_effort")
        turns = [message for message in body["messages"] if message["role"] == "assistant"]
        for number, message in enumerate(turns):
            require(message.keys() <= {"role", "content", "tool_calls", "reasoning_content"}, f"Unknown in {message}")
            is_back = message.get("reasoning_content") == f"thought {number}"
            require(is_back, "The `reasoning_content` in the thinking mode must be passed back to the API.")
        turn = len(turns)
        text, name, args = self._move(turn, body, [tool["function"]["name"] for tool in body.get("tools", ())])
        call = {"id": f"call_{turn}", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
        message = {"content": text, "reasoning_content": f"thought {turn}"} | ({"tool_calls": [call]} if name else {})
        return reply(message, "tool_calls" if name else "stop")

    def _responses(self, body, headers):
        for name in body.keys() - set(_RESPONSES.split()):
            raise Refusal(f"Unknown parameter: '{name}'.", name)
        unsupported = "Unsupported parameter: 'temperature' is not supported with this model."
        require("temperature" not in body, unsupported, "temperature")
        items = body["input"] if isinstance(body["input"], list) else []
        turn = 0
        for before, item in zip([{}, *items], items, strict=False):
            is_thought = "<think>" in str(
                item.get("content")
            )  # So pydantic-ai gives it to a model that it does not know.
            if item.get("type") == "function_call" or (item.get("role") == "assistant" and not is_thought):
                lacks = f"Item 'fc_{turn}' of type 'function_call' was provided without its required 'reasoning' item."
                require(before.get("type") == "reasoning" or "id" not in item, lacks, "input")
                if before.get("type") == "reasoning" and body.get("store") is False:
                    is_whole = before.get("encrypted_content") == f"sealed+{turn}=="
                    require(is_whole, f"Item with id 'rs_{turn}' not found.", "input", 404)
                turn += 1
        calls, outputs = (
            [item["call_id"] for item in items if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        require(calls == outputs, "No tool output found for function call.", "input")
        require({tool["type"] for tool in body.get("tools", ())} <= {"function", "custom", "namespace"}, "Hosted tool.")
        offered = {}
        for outer in body.get("tools", ()):
            namespace = {"namespace": outer["name"]} if outer["type"] == "namespace" else {}
            offered |= {tool["name"]: namespace for tool in outer.get("tools", [outer])}
        text, name, args = self._move(turn, body, offered)
        thought = {"type": "reasoning", "id": f"rs_{turn}", "summary": [{"type": "summary_text", "text": "Hm."}]}
        if "reasoning.encrypted_content" in body.get("include", ()):
            thought["encrypted_content"] = f"sealed+{turn}=="
        if name:
            item = {"type": "function_call", "id": f"fc_{turn}", "call_id": f"call_{turn}", "name": name}
            item |= {"arguments": json.dumps(args), "status": "completed", **offered[name]}
        else:
            item = {"type": "message", "id": f"msg_{turn}", "role": "assistant", "status": "completed"}
            item |= {"phase": "final_answer", "content": [{"type": "output_text", "text": text, "annotations": []}]}
        usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
        usage["input_tokens_details"] = {"cached_tokens": 60, "cache_write_tokens": 0}
        usage["output_tokens_details"] = {"reasoning_tokens": 8}
        frame = {"id": f"resp_{turn}", "object": "response", "created_at": 1, "model": body["model"], "error": None}
        frame |= {"status": "completed", "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        return Answer(frame | {"output": [thought, item], "usage": usage})

    def _messages(self, body, headers):
        require(headers.get("anthropic-version") == "2023-06-01", "anthropic-version: header is required")
        for name in body.keys() - set(_MESSAGES.split()):
            raise Refusal(f"{name}: Extra inputs are not permitted")
        require("max_tokens" in body, "max_tokens: Field required")
        too_many = f"max_tokens: {body['max_tokens']} > 16000, which is the maximum allowed number of output tokens"
        require(body["max_tokens"] <= 16000, too_many)
        require(json.dumps(body).count('"cache_control"') <= 4, "A maximum of 4 blocks with cache_control is allowed.")
        turn, waiting = 0, []
        for place, message in enumerate(body["messages"]):
            content = message["content"]
            blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
            results = [block.get("tool_use_id") for block in blocks[: len(waiting)]]
            require(results == waiting, f"messages.{place}: `tool_use` ids were found without `tool_result` blocks")
            require(all(block.get("text", ".").strip() for block in blocks), "text content blocks must be non-empty")
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
            if message["role"] == "assistant":
                expected = f"messages.{place}.content.0.type: Expected `thinking` or `redacted_thinking`"
                require(blocks[0]["type"] == "thinking", expected)
                is_signed = (blocks[0]["thinking"], blocks[0]["signature"]) == (f"thought {turn}", f"signed+{turn}==")
                require(is_signed, f"messages.{place}.content.0: Invalid `signature` in `thinking` block")
                turn += 1
        text, name, args = self._move(turn, body, [tool["name"] for tool in body.get("tools", ())])
        thought = {"type": "thinking", "thinking": f"thought {turn}", "signature": f"signed+{turn}=="}
        use = {"type": "tool_use", "id": f"toolu_{turn}", "name": name, "input": args}
        read = 60 * ('"cache_control"' in json.dumps(body))
        usage = {"input_tokens": 90 - read, "cache_read_input_tokens": read, "cache_creation_input_tokens": 10}
        frame = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": body["model"]}
        frame |= {"stop_reason": "tool_use" if name else "end_turn", "usage": usage | {"output_tokens": 20}}
        return Answer(frame | {"content": [thought, use if name else {"type": "text", "text": text}]})

    def _embeddings(self, body, headers):
        data = [
            {"object": "embedding", "index": n, "embedding": [len(text), 0.5]} for n, text in enumerate(body["input"])
        ]
        usage = {"prompt_tokens": 7, "total_tokens": 7}
        return Answer({"object": "list", "model": body["model"], "data": data, "usage": usage})
