"""The largest counts that a flag or keyword may give, so that a slip of the finger is an error and fills no memory."""

from errands.core.errors import InputError, require_at_least

MAX_EPISODES = 10_000_000  # Of one run, each counted once for every vote on it.
_RANGES = {
    "n": (1, 1_000_000),
    "repeats": (1, 1_000_000),
    "votes": (1, 99),
    "jobs": (1, 4096),
    "size": (1, 100_000_000),
    "sample_agents": (1, 1_000_000),
    "repair_rounds": (0, 1000),
    "max_steps": (1, 1_000_000),
    "context_window": (1, 1_000_000_000),
    "max_tokens": (1, 10**15),
}


def require_counts(**keywords: object) -> None:
    """Refuse a count that is out of range. None is one that was left out, and other keywords are passed over."""
    for name, value in keywords.items():
        if value is not None and name in _RANGES:
            flag, (least, most) = "-n" if name == "n" else f"--{name.replace('_', '-')}", _RANGES[name]
            require_at_least(flag, value, least)
            if isinstance(value, int) and value > most:
                raise InputError(f"{flag} is over its limit; give {most:,} at most")


def require_run_size(tasks: int, repeats: int, votes: int) -> None:
    """Refuse counts that are each in range, but too large together."""
    if (total := tasks * repeats * votes) > MAX_EPISODES:
        factors = f"{tasks:,} tasks times --repeats {repeats}" + (f" times --votes {votes}" if votes > 1 else "")
        raise InputError(f"{factors} is {total:,}, and a run's limit is {MAX_EPISODES:,}; lower one of them")
