"""The scripted agent's working folder. It runs the very git commands that the prompt gives it."""

import asyncio
import os
import re
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from standins.agent.task import Files

_SETTING_UP = re.compile(r"`(git (?:fetch http://127\.0\.0\.1:|checkout --detach )[^`]+)`")
_HANDING_IN = re.compile(r"`(git (?:add|diff-index) [^`]+)`")


@dataclass(frozen=True)
class Checkout:
    directory: Path
    steps: str

    async def shell(self, command: str) -> tuple[int, str]:
        process = await asyncio.create_subprocess_shell(
            command,
            cwd=self.directory,
            env={
                "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
                "HOME": str(self.directory.parent),
                "GIT_CONFIG_NOSYSTEM": "1",
                "GIT_TERMINAL_PROMPT": "0",
                "PYTHONDONTWRITEBYTECODE": "1",
            },
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output, _ = await process.communicate()
        return await process.wait(), output.decode(errors="replace")

    async def run_all(self, commands: list[str]) -> None:
        status, output = await self.shell(" && ".join(commands))
        if status:
            raise RuntimeError(output)

    async def hand_in(self) -> Files:
        if commands := _HANDING_IN.findall(self.steps):
            await self.run_all(commands)
        return {
            path.name: content
            for path in self.directory.parent.glob("*.patch")
            if (content := path.read_bytes())
        }


@asynccontextmanager
async def checked_out(prompt: str) -> AsyncIterator[Checkout]:
    with TemporaryDirectory(prefix="scripted-agent-") as home:
        checkout = Checkout(Path(home, "checkout"), prompt.rpartition("# Handing in")[2])
        checkout.directory.mkdir()
        if commands := _SETTING_UP.findall(checkout.steps):
            await checkout.run_all(["git init --quiet", *commands])
        yield checkout
