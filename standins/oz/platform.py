"""The stand-in's state: its runs, its call log and the switches that tests set."""

import asyncio
import secrets
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from standins.agent.task import Agent
from standins.oz.creation import CreateRequest
from standins.oz.problems import ProblemError
from standins.oz.run import Artifact, Run
from standins.oz.switches import Fault, HeldReply, Operation, Script, Switch, use_first

Found = TypeVar("Found")


@dataclass
class Call:
    operation: Operation
    query: str
    runs: list[Run] = field(default_factory=list)
    """The runs that the call made, named or selected."""
    texts: list[str] = field(default_factory=list, repr=False)
    """What a scope is looked for in."""
    status: int | None = None
    """None until it is answered."""
    at: float = field(default_factory=time.time)


class Platform:
    def __init__(self, base_url: str, agent: Agent, agent_seconds: float) -> None:
        self.base_url = base_url.rstrip("/")
        self.api_url = f"{self.base_url}/api/v1"
        self.api_key = f"wk-{secrets.token_hex(20)}"
        self.environment_id = secrets.token_hex(11)
        self.agent = agent
        self.agent_seconds = agent_seconds
        self.runs: list[Run] = []
        self.calls: list[Call] = []
        self._runs_by_id: dict[str, Run] = {}
        self._scripts: list[Switch[Script]] = []
        self._faults: dict[Operation, list[Switch[Fault | HeldReply]]] = defaultdict(list)
        self._held_replies: list[HeldReply] = []
        self._running: set[asyncio.Task[None]] = set()
        self._changed = asyncio.Event()

    def script(self, match: str, script: Script, times: int | None = None) -> Switch[Script]:
        """Script the next runs whose title or prompt holds `match`. Earlier scripts are used up first."""
        self._scripts.append(switch := Switch(match, script, times))
        return switch

    def fail(
        self, match: str, operation: Operation, fault: Fault, times: int | None = 1
    ) -> Switch[Fault | HeldReply]:
        """Fail the next calls that make, name or select such a run, or whose query holds `match`."""
        switch: Switch[Fault | HeldReply] = Switch(match, fault, times)
        self._faults[operation].append(switch)
        return switch

    def hold_reply(self, match: str, operation: Operation = "create") -> HeldReply:
        self._held_replies.append(held := HeldReply())
        self._faults[operation].append(Switch(match, held, times=1))
        return held

    def runs_for(self, match: str) -> list[Run]:
        return [run for run in self.runs if run.mentions(match)]

    def calls_for(self, match: str, operation: Operation | None = None) -> list[Call]:
        return [
            call
            for call in self.calls
            if operation in (None, call.operation) and any(match in text for text in call.texts)
        ]

    async def until(self, find: Callable[[], Found | None], seconds: float = 30) -> Found:
        """The first true value of `find`, which is tried whenever a run changes or a call is answered."""
        async with asyncio.timeout(seconds):
            while not (found := find()):
                await self._changed.wait()
        return found

    async def wait_for_run(
        self, match: str, state: str = "QUEUED", *, index: int = 0, seconds: float = 30
    ) -> Run:
        """The matching run of that index, once it is or has been in the state."""

        def find() -> Run | None:
            return next((run for run in self.runs_for(match)[index : index + 1] if state in run.states), None)

        try:
            return await self.until(find, seconds)
        except TimeoutError:
            raise TimeoutError(
                f"Run {index} of {match!r} never was {state}: {self.runs_for(match)}"
            ) from None

    async def aclose(self) -> None:
        for held in self._held_replies:
            held.release()
        for progress in self._running:
            progress.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def create_run(self, body: dict[str, Any], request: CreateRequest) -> Run:
        if request.config.environment_id not in ("", self.environment_id):
            raise ProblemError(400, f"There is no environment {request.config.environment_id}.")
        if request.parent_run_id and request.parent_run_id not in self._runs_by_id:
            raise ProblemError(400, f"There is no parent run {request.parent_run_id}.")
        if request.conversation_id and all(
            run.conversation_id != request.conversation_id for run in self.runs
        ):
            raise ProblemError(404, f"There is no conversation {request.conversation_id}.")
        script = use_first(self._scripts, [request.title, request.prompt]) or Script()
        run = Run(body, request, script, self.announce_change)
        self.runs.append(run)
        self._runs_by_id[run.id] = run
        self._running.add(progress := run.start(self.agent, self.agent_seconds))
        progress.add_done_callback(self._running.discard)
        self.announce_change()
        return run

    def find_run(self, run_id: str) -> Run:
        if run_id not in self._runs_by_id:
            raise ProblemError(404, f"There is no run {run_id}.")
        return self._runs_by_id[run_id]

    def find_artifact(self, uid: str) -> tuple[Run, Artifact]:
        for run in reversed(self.runs):
            for artifact in run.published_artifacts:
                if artifact.uid == uid:
                    return run, artifact
        raise ProblemError(404, f"There is no artifact {uid}.")

    def take_fault(self, operation: Operation, texts: list[str]) -> Fault | HeldReply | None:
        return use_first(self._faults[operation], texts)

    def announce_change(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
