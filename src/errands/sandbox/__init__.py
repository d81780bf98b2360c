"""Running other people's code: as a limited child process, and inside bubblewrap where it is not trusted."""

from errands.sandbox.check import can_mask, require_sandbox
from errands.sandbox.child import Child, Exit, start
from errands.sandbox.launch import StartError
from errands.sandbox.rules import Confinement, Limits, Mask

__all__ = ["Child", "Confinement", "Exit", "Limits", "Mask", "StartError", "can_mask", "require_sandbox", "start"]
