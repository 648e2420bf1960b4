"""Claude Code and Codex as runtimes: one sandboxed turn on this worker, in a checkout that we provide."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from activities.errors import FinalError, TransientError
from activities.git import workspace
from activities.git.cache import GitCache
from activities.git.command import GitError, Remote
from activities.runtimes.briefing import Briefing, session_key
from activities.runtimes.run_folder import RunFolder
from domain.events import Request
from domain.jobs import Job
from domain.patches import PATCH_FILE
from domain.prompts import Assignment
from domain.text.compose import code_span, counted
from domain.waiting import AgentStatus, Phase, spoken
from harness.folders import remove_tree
from harness.host import Host
from harness.running import run_turn
from harness.sessions import SessionBusyError, session_for
from harness.turn import Cost, Event, HarnessError, Limit, Listener, Outcome, Spent, Turn


def clear_away(state_dir: Path, request: Request) -> None:
    """Leaves only the run's results, and a session that a follow-up can use. That gets a new checkout."""
    session = session_for(state_dir, session_key(request))
    RunFolder(state_dir, request.run_id).drop_inputs()
    with suppress(SessionBusyError), session.locked():
        remove_tree(session.workspace)
        if session_key(request) == request.run_id or not session.resumable():
            session.forget()
            session.lock_file.unlink()


@dataclass
class LocalRun:
    host: Host
    cache: GitCache
    remote: Callable[[], Awaitable[Remote]]
    request: Request
    job: Job
    work: Assignment
    listener: Listener

    def __post_init__(self) -> None:
        self._folder = RunFolder(self.host.state_dir, self.request.run_id)
        self._session = session_for(self.host.state_dir, session_key(self.request))
        self.progress = self._folder.progress()

    async def run(self) -> AgentStatus:
        """Each step notes that it is done, so a retry on this machine repeats none."""
        if self.progress.status:
            return self.progress.status
        try:
            cause = await self._work()
        except HarnessError as error:
            if error.failure.transient:
                raise TransientError(str(error)) from None
            cause = str(error)
        except GitError as error:
            raise TransientError(f"git failed: {code_span(error.said[-500:])}.") from None
        except FinalError as error:
            cause = error.message
        if cause:
            # The conversation itself may be the trouble, and the next run must not inherit that.
            with suppress(SessionBusyError), self._session.locked():
                await asyncio.to_thread(self._session.forget)
        phase = Phase.FAILED if cause else Phase.SUCCEEDED
        files = self._folder.handles(self.work.result_file, PATCH_FILE)
        status = AgentStatus(
            phase=phase, state=phase, cause=cause, files=files, cost_usd=self.progress.spent_usd
        )
        self._note(status=status)
        return status

    async def _work(self) -> str:
        """Returns why there is no result, if there is none."""
        briefing = await asyncio.to_thread(
            Briefing.read, self.host.state_dir, self.request, self.job, self.work
        )
        # Half-done work is of use only together with the session that remembers it.
        if not (briefing.was_interrupted and self._session.workspace.is_dir()):
            await self._prepare(forget=briefing.was_interrupted)
            briefing = replace(briefing, told=None) if briefing.was_interrupted else briefing
        if not self.progress.answered and (cause := await self._take_turn(briefing)):
            return cause
        if self.work.returns_patch and (checkout := self.work.checkout):
            with self._session.locked():
                async with self.cache.open(self.request.subject.repo_id, await self.remote()) as git:
                    patch = await workspace.take_patch(
                        git, checkout.commit, self._session.workspace, self._folder.index
                    )
            if patch:
                self._folder.keep(PATCH_FILE, patch)
        return ""

    async def _prepare(self, *, forget: bool) -> None:
        with self._session.locked():
            if forget:
                await asyncio.to_thread(self._session.forget)
            await asyncio.to_thread(self._folder.attach, self.work.attachments)
            self._note(answered=False)
            await asyncio.to_thread(remove_tree, self._session.workspace)
            self._session.workspace.parent.mkdir(mode=0o700, exist_ok=True)
            self._session.workspace.mkdir()
            if checkout := self.work.checkout:
                async with self.cache.open(self.request.subject.repo_id, await self.remote()) as git:
                    await workspace.check_out(
                        git, checkout.commit, checkout.base, self._session.workspace, self._folder.index
                    )

    async def _take_turn(self, briefing: Briefing) -> str:
        """Limits hold for the run, across its attempts."""
        job, before, began = self.job, self.progress, time.monotonic()
        budget, seconds = job.max_budget_usd - before.spent_usd, job.timeout_seconds - before.spent_seconds
        if budget <= 0 or seconds <= 0:
            return _reached("budget" if budget <= 0 else "timeout", job, self.request)
        try:
            config = job.model_copy(update={"max_budget_usd": budget, "timeout_seconds": seconds}).as_local()
        except ValueError as error:
            return str(error)

        def charge(cost: Cost) -> None:
            elapsed = before.spent_seconds + time.monotonic() - began
            self._note(spent_usd=before.spent_usd + (cost.usd or 0), spent_seconds=elapsed)

        def on_event(event: Event) -> None:
            if isinstance(event, Spent):
                charge(event.cost)
                briefing.note_heard()
            self.listener(event)

        turn = Turn(
            config=config,
            prompt=briefing.prompt,
            workspace=self._session.workspace,
            attachments=self._folder.attachments,
            result_schema=self.work.schema,
            session_key=session_key(self.request),
            resume=briefing.resumes,
        )
        outcome = await run_turn(turn, self.host, on_event)
        charge(outcome.cost)
        return self._judge(outcome)

    def _judge(self, outcome: Outcome) -> str:
        if outcome.limit:
            return _reached(outcome.limit, self.job, self.request)
        if failure := outcome.failure:
            raise HarnessError(failure.message, failure.transient)
        if outcome.result is None:
            return "The agent ended without returning its result."
        self._folder.keep(self.work.result_file, json.dumps(outcome.result).encode())
        self._note(answered=True)
        return ""

    def _note(self, **changes: object) -> None:
        self.progress = self.progress.model_copy(update=changes)
        self._folder.note(self.progress)


def _reached(limit: Limit, job: Job, request: Request) -> str:
    what, key = {
        "turns": (f"limit of {counted(job.max_turns, 'turn')}", "max_turns"),
        "budget": (f"budget of ${job.max_budget_usd:g}", "max_budget_usd"),
        "timeout": (f"time limit of {spoken(timedelta(seconds=job.timeout_seconds))}", "timeout_seconds"),
    }[limit]
    how = f"`--param {key}=…`" if request.manual else "the operator"
    return (
        f"The agent was stopped at its {what}. "
        + f"That is `{key}` of the `{request.role}` job, which {how} can raise."
    )
