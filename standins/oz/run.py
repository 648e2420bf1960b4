"""One run: its record, and its way from QUEUED to an end."""

import asyncio
import mimetypes
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from standins.agent.task import Agent, Files
from standins.oz.creation import CreateRequest
from standins.oz.problems import ProblemError
from standins.oz.switches import Script

SHARE_OF_AGENT_TIME = {"QUEUED": 0.02, "PENDING": 0.02, "CLAIMED": 0.02, "INPROGRESS": 0.94}


@dataclass(frozen=True)
class Artifact:
    filename: str
    content: bytes
    uid: str = field(default_factory=lambda: str(uuid4()))
    created_at: float = field(default_factory=time.time)

    @property
    def mime_type(self) -> str:
        return mimetypes.guess_type(self.filename)[0] or "application/octet-stream"


class Run:
    """Times are `time.time()` values."""

    def __init__(
        self, body: dict[str, Any], request: CreateRequest, script: Script, on_change: Callable[[], None]
    ) -> None:
        self.id = str(uuid4())
        self.session_id = str(uuid4())
        self.conversation_id = request.conversation_id or str(uuid4())
        self.body = body
        self.metadata = request.metadata
        self.environment_id = request.config.environment_id
        self.task = request.task()
        self.title = self.task.title
        self.name = self.task.name
        self.script = script
        self.states = ["QUEUED"]
        self.created_at = self.updated_at = time.time()
        self.started_at: float | None = None
        self.ended_at: float | None = None
        self.message: str | None = None
        self.error_code: str | None = None
        self.retryable: bool | None = None
        self.artifacts: list[Artifact] = []
        self.listed = not script.listed_late
        self.links_issued = 0
        self._artifacts_withheld = script.late_artifacts
        self._released = asyncio.Event()
        self._on_change = on_change
        self._progress: asyncio.Task[None] | None = None

    def __repr__(self) -> str:
        return f"<Run {self.id} {self.state} {self.title!r}>"

    @property
    def state(self) -> str:
        return self.states[-1]

    @property
    def published_artifacts(self) -> list[Artifact]:
        return [] if self._artifacts_withheld else self.artifacts

    def mentions(self, match: str) -> bool:
        return match in self.title or match in self.task.prompt

    def release(self) -> None:
        self._released.set()

    def reveal(self) -> None:
        self.listed = True

    def publish_artifacts(self) -> None:
        self._artifacts_withheld = False
        self._touch()

    def start(self, agent: Agent, seconds: float) -> asyncio.Task[None]:
        self._progress = asyncio.create_task(self._advance(agent, seconds))
        return self._progress

    def cancel(self) -> None:
        if self.ended_at is not None:
            raise ProblemError(400, f"The run is already {self.state}.")
        if self.state == "PENDING":
            raise ProblemError(409, "The run is being scheduled. Try again shortly.")
        if self._progress is not None:
            self._progress.cancel()
        self._end("CANCELLED", "The run was cancelled.")

    async def _advance(self, agent: Agent, seconds: float) -> None:
        for state, share in SHARE_OF_AGENT_TIME.items():
            if state == "INPROGRESS":
                self.started_at = time.time()
            if state != self.state:
                self.states.append(state)
                self._touch()
            await asyncio.sleep(seconds * share)
            if state == self.script.hold_in:
                await self._released.wait()
        try:
            files = await self._produce(agent)
        except Exception as error:
            self._end("FAILED", str(error) or type(error).__name__)
            return
        self.artifacts = [Artifact(filename, content) for filename, content in files.items()]
        self.error_code, self.retryable = self.script.error_code, self.script.retryable
        self._end(self.script.ends_in, self.script.message or self.script.error_code)

    async def _produce(self, usual_agent: Agent) -> Files:
        if self.script.files is not None:
            return self.script.files
        if self.script.agent is not None:
            return await self.script.agent(self.task)
        return await usual_agent(self.task) if self.script.ends_in == "SUCCEEDED" else {}

    def _end(self, state: str, message: str | None) -> None:
        self.states.append(state)
        self.message = message
        self.ended_at = time.time()
        self._touch()

    def _touch(self) -> None:
        if not self.script.frozen_updated_at:
            self.updated_at = time.time()
        self._on_change()
