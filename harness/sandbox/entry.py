"""The first program in the sandbox: opens the relay's port there, hands it to ozflow, and becomes the CLI.

A socket stays in the network namespace that made it, so ozflow can serve a port that only the sandbox sees.
It is started as a bare script. Arguments: the lifeline's descriptor, the port, the command.
"""

import os
import signal
import socket
import sys


def enter(descriptor: str, port: str, *command: str) -> None:
    with socket.socket(fileno=int(descriptor)) as lifeline, socket.socket() as listener:
        listener.bind(("127.0.0.1", int(port)))
        listener.listen()
        socket.send_fds(lifeline, [b"."], [listener.fileno()])
    # Python ignores these, and every command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command[0], command)


if __name__ == "__main__":
    enter(*sys.argv[1:])
