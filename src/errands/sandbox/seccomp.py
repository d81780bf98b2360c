"""A system call filter for the ways out that namespaces leave open. Every other call is allowed."""

import errno
import platform
import struct
from functools import cache

from errands.sandbox.launch import StartError

# Each architecture's audit code, and its column in the numbers below.
ARCHITECTURES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
SOCKET, CLONE, UNSHARE = (41, 198), (56, 220), (272, 97)

# These seem not to exist, so that a program falls back as it would on an older kernel.
ABSENT = {
    # The keyring is inherited, and may hold the user's credentials.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    # These hold memory that belongs to no process and no folder, so no limit would count it.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "msgget": (68, 186),
    "semget": (64, 190),
    # A filter cannot see what these two are asked to do.
    "clone3": (435, 435),
    "io_uring_setup": (425, 425),
    # These expose much of the kernel, and no agent needs them.
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
}

# Unix, IPv4, IPv6 and netlink. Others, such as a virtual machine's line to its host, ignore network namespaces.
FAMILIES = (1, 2, 10, 16)
NEW_USER_NAMESPACE = 0x10000000  # It would bring back every capability, and temporary folders of any size.
X32_CALLS = 0x40000000

LOAD, IF_EQUAL, IF_AT_LEAST, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
NUMBER, ARCHITECTURE, FIRST_ARGUMENT = 0, 4, 16
ALLOW, FAIL = 0x7FFF0000, 0x00050000


@cache
def program() -> bytes:
    """The filter as classic BPF, the form that bubblewrap loads."""
    if (machine := platform.machine()) not in ARCHITECTURES:
        raise StartError(f"the sandbox cannot start: it needs an x86-64 or ARM64 processor, and this one is {machine}")
    audit_code, column = ARCHITECTURES[machine]
    allow, refuse, absent = (_step(RETURN, action) for action in (ALLOW, FAIL | errno.EPERM, FAIL | errno.ENOSYS))
    argument = _step(LOAD, FIRST_ARGUMENT)
    known_family = argument + b"".join(_when(IF_EQUAL, family, allow) for family in FAMILIES) + refuse
    same_user = argument + _when(IF_ANY_BIT, NEW_USER_NAMESPACE, refuse) + allow
    rules = [
        _step(LOAD, NUMBER),
        _when(IF_AT_LEAST, X32_CALLS, absent),
        *(_when(IF_EQUAL, numbers[column], absent) for numbers in ABSENT.values()),
        _when(IF_EQUAL, SOCKET[column], known_family),
        _when(IF_EQUAL, CLONE[column], same_user),
        _when(IF_EQUAL, UNSHARE[column], same_user),
        allow,
    ]
    return _step(LOAD, ARCHITECTURE) + _when(IF_EQUAL, audit_code, b"".join(rules)) + absent


def _step(code: int, value: int, skip_if_false: int = 0) -> bytes:
    return struct.pack("=HBBI", code, 0, skip_if_false, value)


def _when(test: int, value: int, then: bytes) -> bytes:
    return _step(test, value, skip_if_false=len(then) // 8) + then
