"""Runs a CLI until the lifeline to ozflow closes, which even `kill -9` causes, then ends all that it started.

The SDKs start this in place of their CLI, as a bare script. Arguments: the lifeline's path, the CLI's own.
"""

import ctypes
import json
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

LIFELINE_ARGUMENT = "<lifeline>"
_PR_SET_CHILD_SUBREAPER = 36


def guard(address: str, *arguments: str) -> int:
    lifeline = socket.socket(socket.AF_UNIX)
    lifeline.connect(address)
    # Holding the session's lock keeps a retry waiting until the last process here has gone.
    _, [lock], _, _ = socket.recv_fds(lifeline, 1, 1)
    os.set_inheritable(lock, False)
    with lifeline.makefile("rb") as lines:
        plan = json.loads(lines.readline())
    lifeline.set_inheritable(LIFELINE_ARGUMENT in plan["command"])
    command = [str(lifeline.fileno()) if word == LIFELINE_ARGUMENT else word for word in plan["command"]]
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # A terminal's signals are for ozflow, which then stops the turn in order.
    with suppress(PermissionError):
        os.setsid()
    signal.signal(signal.SIGTERM, lambda *_: lifeline.shutdown(socket.SHUT_RD))
    defaults = (signal.SIGPIPE, signal.SIGXFSZ)
    child = os.posix_spawn(
        command[0], [*command, *arguments], plan["environment"], setpgroup=0, setsigdef=defaults
    )
    threading.Thread(target=_kill_when_cut, args=(lifeline, child), daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    _kill_group(child)
    _end_orphans()
    return status if status >= 0 else 128 - status


def _kill_when_cut(lifeline: socket.socket, child: int) -> None:
    with suppress(OSError):
        lifeline.recv(1)
    _kill_group(child)


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _end_orphans() -> None:
    """On Linux a process whose parent has died becomes our child, however it detached itself."""
    while orphans := _children():
        for orphan in orphans:
            os.kill(orphan, signal.SIGKILL)
            os.waitpid(orphan, 0)


def _children() -> list[int]:
    children = []
    for stat in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            if int((stat / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(stat.name))
    return children


if __name__ == "__main__":
    # Without the interpreter's clean-up, the lock and the lifeline close together.
    os._exit(guard(*sys.argv[1:]))
