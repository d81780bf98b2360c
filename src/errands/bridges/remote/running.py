"""Calling an agent, plain or async, and saying how it ended."""

import inspect
import traceback
from collections.abc import Awaitable, Callable
from typing import Any

_MAX_ERROR_LENGTH = 300


def call_agent(agent: Callable[[Any], object], argument: object) -> tuple[str | None, str]:
    """What went wrong, completing "The agent ...", and the traceback. None and "" if nothing did."""
    try:
        outcome = agent(argument)
        if inspect.isawaitable(outcome):
            _run_to_end(outcome)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return describe_error(error), printable(traceback.format_exc())
    return None, ""


def describe_error(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return printable(f"exited with status {error.code or 0}")
    summary = traceback.format_exception_only(error)
    text = f"{type(error).__name__}: {error}" if isinstance(error, SyntaxError) else summary[0]
    return printable("raised " + " ".join(text.split())[:_MAX_ERROR_LENGTH])


def printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _run_to_end(awaitable: Awaitable[object]) -> None:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    async def wait() -> None:
        await awaitable

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # A notebook has a loop running already, and a thread can have only one.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, wait()).result()
    return asyncio.run(wait())
