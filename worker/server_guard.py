"""Runs the command in its arguments until standard input closes, which even `kill -9` of the parent causes.

It lives as long as the server, so it is started as a bare script and imports little.
"""

import os
import signal
import sys
import threading

GRACE_SECONDS = 2


def guard(command: list[str]) -> int:
    # The server inherits the state folder's lock, and so keeps it even if this process is killed.
    try:
        server = os.posix_spawn(
            command[0],
            command,
            os.environ,
            file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)],
        )
    except OSError as error:
        sys.stderr.write(f"{error}\n")
        return 127
    exited = threading.Event()

    def stop_when_input_closes() -> None:
        os.read(0, 1)
        os.kill(server, signal.SIGTERM)
        if not exited.wait(GRACE_SECONDS):
            os.kill(server, signal.SIGKILL)

    threading.Thread(target=stop_when_input_closes, daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(server, 0)[1])
    exited.set()
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(guard(sys.argv[1:]))
