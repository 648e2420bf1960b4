"""A real CLI, a scripted model and a workspace."""

import asyncio
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from domain.agents import AgentConfig
from harness.host import Endpoint, Host, SandboxPolicy
from harness.running import run_turn
from harness.sessions import session_for
from harness.turn import Turn
from standins.model.script import Say, Shell, in_order
from standins.model.service import ModelService

MODELS = {"claude": "claude-opus-4-6", "codex": "gpt-5.6-sol"}
# Of one reply of 1000 tokens in and 100 out: at $5 and $25 a million, and all at $45.
REPLY_USD = {"claude": 0.0075, "codex": 0.0495}

only_claude = pytest.mark.parametrize("harness", ["claude"])
only_codex = pytest.mark.parametrize("harness", ["codex"])
on_and_off = pytest.mark.parametrize("sandboxed", [True, False], ids=["sandboxed", "control"])


@dataclass
class Bench:
    harness: str
    model: ModelService
    url: str
    root: Path
    policy: SandboxPolicy = field(default_factory=SandboxPolicy)
    prices: dict = field(default_factory=dict)
    key: str | None = None
    retries: int = 0
    events: list = field(default_factory=list)

    @property
    def workspace(self):
        return self.root / "workspace"

    @property
    def state_dir(self):
        return self.root / "state"

    def session(self, key="key"):
        return session_for(self.state_dir, key)

    def script(self, *steps):
        self.model.script = in_order(*steps)

    async def run(self, prompt="Work.", workspace=None, **choices):
        config = {"harness": self.harness, "model": MODELS[self.harness], "max_budget_usd": 10}
        config |= {name: choices.pop(name) for name in AgentConfig.model_fields if name in choices}
        turn = Turn(
            config=AgentConfig(**config), prompt=prompt, workspace=workspace or self.workspace, **choices
        )
        url = self.url + ("/v1" if self.harness == "codex" else "")
        endpoints = {self.harness: Endpoint(url, self.key or self.model.key, self.retries)}
        host = Host(state_dir=self.state_dir, endpoints=endpoints, sandbox=self.policy, prices=self.prices)
        return await run_turn(turn, host, self.events.append)

    async def probe(self, *steps, **choices):
        """What the tools returned for these steps. A string is a command."""
        self.script(*(Shell(step) if isinstance(step, str) else step for step in steps), Say("Done."))
        outcome = await self.run(**choices)
        assert (outcome.failure, outcome.limit) == (None, None)
        return [output.text for output in self.model.conversations[-1].outputs]

    def variables(self):
        return {
            "ANTHROPIC_API_KEY": self.model.key,
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_API_KEY": self.model.key,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OZFLOW_STATE_DIR": str(self.state_dir),
            "OZFLOW_MODEL_RETRIES": "0",
        }

    async def start_command(self, *arguments, **variables):
        """`ozflow agent` in a process of its own, with these variables and no others."""
        (self.root / "prompt.md").write_text("First prompt.")
        return await asyncio.create_subprocess_exec(
            *(
                sys.executable,
                "-m",
                "cli",
                "agent",
                "--harness",
                self.harness,
                "--cwd",
                self.workspace,
                *arguments,
            ),
            env={
                "PATH": "/usr/bin:/bin",
                "PYTHONPATH": str(Path(__file__).parents[2]),
                **self.variables(),
                **variables,
            },
            cwd=self.root,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )


class Listener:
    """A loopback port that answers anything, and remembers what it was sent."""

    async def __aenter__(self):
        self.received = []
        self._server = await asyncio.start_server(self._answer, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._server.close()

    async def _answer(self, reader, writer):
        self.received.append(await reader.read(65536))
        writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: 14\r\nconnection: close\r\n\r\nlistener-reply")
        writer.close()


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110 (files and processes raise no event)
            await asyncio.sleep(0.02)


def processes_in(folder):
    """The command lines of the live processes that work in this folder, in a sandbox or not."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").samefile(folder):
                found.append((process / "cmdline").read_text().replace("\0", " ").strip())
    return found


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
