"""Runs git without the machine's configuration, and with a token that reaches no disk or command line."""

import asyncio
import base64
import os
import re
import signal
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr

from activities.errors import FinalError

# The oldest that the tests have been run with. `push.negotiate` is hardly older.
OLDEST_GIT = (2, 34)
_PASSED_ON = (
    *("PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO"),
    *("HTTPS_PROXY", "https_proxy", "http_proxy", "NO_PROXY", "no_proxy"),
)
_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.protectHFS": "true",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "fetch.recurseSubmodules": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "60",
    "protocol.version": "2",
}


class GitError(Exception):
    def __init__(self, said: str, printed: str) -> None:
        super().__init__(said)
        self.said, self.printed = said, printed


@dataclass(frozen=True)
class Remote:
    site: str
    repo: str
    token: SecretStr

    def url(self, fork: str | None = None) -> str:
        return f"{self.site}/{fork or self.repo}.git"


@dataclass(frozen=True)
class Git:
    """One bare repository of our own. No agent can write to it."""

    directory: Path
    remote: Remote
    lock: int
    """A descriptor that git inherits, so that one which outlives a killed worker still holds the lock."""

    async def check_version(self) -> None:
        found = await self.text("--version")
        if tuple(map(int, re.findall(r"\d+", found)[:2])) < OLDEST_GIT:
            oldest = ".".join(map(str, OLDEST_GIT))
            raise FinalError(f"ozflow needs git {oldest} or newer, and its worker has {found}.")

    async def text(self, *arguments: str, stdin: bytes = b"", **variables: str) -> str:
        return (await self.run(*arguments, stdin=stdin, **variables)).decode(errors="replace").strip()

    async def run(self, *arguments: str, stdin: bytes = b"", **variables: str) -> bytes:
        try:
            process = await asyncio.create_subprocess_exec(
                "git",
                *arguments,
                cwd=self.directory,
                env=self._environment() | variables,
                stdin=asyncio.subprocess.PIPE if stdin else asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                start_new_session=True,
                pass_fds=[self.lock],
            )
        except FileNotFoundError:
            raise FinalError("git is not installed where ozflow's worker runs.") from None
        try:
            printed, said = await process.communicate(stdin or None)
        except asyncio.CancelledError:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
        if process.returncode:
            raise GitError(said.decode(errors="replace").strip(), printed.decode(errors="replace"))
        return printed

    def _environment(self) -> dict[str, str]:
        credentials = base64.b64encode(
            f"x-access-token:{self.remote.token.get_secret_value()}".encode()
        ).decode()
        config = _CONFIG | {f"http.{self.remote.site}/.extraHeader": f"Authorization: Basic {credentials}"}
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | {
            "GIT_DIR": str(self.directory),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_COUNT": str(len(config)),
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
        }
        for index, (key, value) in enumerate(config.items()):
            environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return environment
