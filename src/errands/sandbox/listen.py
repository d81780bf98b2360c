"""Runs inside the sandbox, as a script: `listen.py CHANNEL PORTS [MODULE ARGUMENT...]`.

It opens the forwarded ports and sends the listening sockets out, so that no forwarder has to live inside. Given a
module, it then stands in for `python -m`, which saves starting a second interpreter.
"""

import _socket  # `socket` takes longer to import than the sandbox takes to start.
import os
import sys


def send_listeners(channel: int, ports: list[int]) -> None:
    outside = _socket.socket(fileno=channel)
    for port in ports:
        listener = _socket.socket()
        listener.bind(("127.0.0.1", port))
        listener.listen(_socket.SOMAXCONN)
        descriptor = listener.fileno().to_bytes(4, sys.byteorder)
        outside.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptor)])
        listener.close()
    outside.close()


def run_as_main(module: str, arguments: list[str]) -> None:
    import runpy

    if not sys.flags.safe_path:
        sys.path[0] = os.getcwd()  # noqa: PTH109 - pathlib is slow to import
    sys.argv[1:] = arguments
    runpy.run_module(module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    send_listeners(int(sys.argv[1]), [int(port) for port in sys.argv[2].split(",")])
    if len(sys.argv) > 3:
        run_as_main(sys.argv[3], sys.argv[4:])
