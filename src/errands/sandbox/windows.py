"""An unconfined child on Windows, held in a job object that the system ends when our handle on it closes."""

import ctypes
import os
import subprocess
import sys
from contextlib import ExitStack
from ctypes import wintypes
from typing import TYPE_CHECKING

import psutil

from errands.core.errors import InputError
from errands.sandbox.launch import Command, Launched

assert sys.platform == "win32" or not TYPE_CHECKING  # Elsewhere, the type checker stops here.

CREATE_SUSPENDED = 0x4
KILL_ON_JOB_CLOSE = 0x2000
EXTENDED_LIMIT_INFORMATION = 9
SET_QUOTA_AND_TERMINATE = 0x0101
KILLED = 137

if sys.platform == "win32":
    kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = wintypes.HANDLE


class JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with the fields that stay zero run together."""

    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("process_limit", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


def launch(command: Command, cleanup: ExitStack) -> Launched:
    job = _handle(kernel.CreateJobObjectW(None, None), cleanup)
    limits = JobLimits(flags=KILL_ON_JOB_CLOSE)
    _check(kernel.SetInformationJobObject(job, EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)))
    process = _suspended(command)  # It must start nothing before it is in the job.
    cleanup.callback(process.kill)
    member = _handle(kernel.OpenProcess(SET_QUOTA_AND_TERMINATE, False, process.pid), cleanup)
    _check(kernel.AssignProcessToJobObject(job, member))
    psutil.Process(process.pid).resume()
    return Launched(process, lambda: kernel.TerminateJobObject(job, KILLED))


def _suspended(command: Command) -> subprocess.Popen[bytes]:
    for handle in command.pass_fds:
        os.set_handle_inheritable(handle, True)
    try:
        return subprocess.Popen(
            command.argv,
            env={"SYSTEMROOT": os.environ["SYSTEMROOT"], **command.env},  # Sockets do not work without it.
            cwd=command.cwd,
            stdin=command.stdin,
            stdout=command.output,
            stderr=command.output,
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": list(command.pass_fds)}),
            creationflags=CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP,
        )
    except FileNotFoundError as error:
        raise InputError(f"cannot run {command.argv[0]}: there is no such program; give its full path") from error


def _handle(value: int | None, cleanup: ExitStack) -> wintypes.HANDLE:
    _check(value)
    handle = wintypes.HANDLE(value)
    cleanup.callback(kernel.CloseHandle, handle)
    return handle


def _check(result: int | None) -> None:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
