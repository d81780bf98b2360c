"""The operating systems that Errands runs on."""

import sys

from errands.core.errors import InputError


def require_supported_system() -> None:
    if sys.platform == "win32":
        raise InputError("Errands does not run on Windows itself; install it in WSL 2, which `wsl --install` sets up")
