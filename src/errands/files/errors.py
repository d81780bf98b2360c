"""Why a file cannot be read. Each message follows the file's name, and gives the cause and the fix."""


class UnreadableError(Exception):
    """A file cannot be read. The message is a clause, such as "is encrypted; save a copy without the password"."""


class BombError(UnreadableError):
    """A file would exhaust its reader's memory or time, so none of it is read."""


class UnsupportedError(UnreadableError):
    """A file may be sound, but its format or its size is not supported."""


def too_large(limit: int, verb: str = "is over") -> UnreadableError:
    """The error for a file of more than `limit` bytes."""
    return UnreadableError(f"{verb} the limit of {limit // 2**20} MB; split it or shorten it")


def declares_entities() -> BombError:
    """The error for XML that declares entities."""
    return BombError("declares XML entities, which can expand without bound; save it again without them")


def damaged(cause: str) -> UnreadableError:
    """The error for a corrupt or truncated file."""
    return UnreadableError(f"is damaged or cut short ({cause}); save or copy it again")


def encrypted() -> UnreadableError:
    """The error for a file that needs a password."""
    return UnreadableError("is encrypted; save a copy without the password")
