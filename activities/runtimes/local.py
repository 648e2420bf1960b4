"""Claude Code and Codex as runtimes: one sandboxed turn on this worker, in a checkout that we provide."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta

from activities.errors import FinalError, TransientError
from activities.git import workspace
from activities.git.cache import GitCache
from activities.git.command import GitError, Remote
from activities.runtimes.run_folder import Progress, RunFolder
from domain.events import Request
from domain.jobs import Job
from domain.patches import PATCH_FILE
from domain.prompts import Assignment, local_prompt
from domain.roles import ROLES
from domain.text.compose import code_span
from domain.waiting import AgentStatus, Phase, spoken
from harness.folders import remove_tree
from harness.host import Host
from harness.running import run_turn
from harness.sessions import Session, session_for
from harness.turn import Event, HarnessError, Limit, Listener, Outcome, Spent, Started, Turn


def session_key(request: Request) -> str:
    return (
        request.session_key
        if ROLES[request.role].keeps_session and not request.is_dry_run
        else request.run_id
    )


def resumes(session: Session, job: Job) -> bool:
    record = session.resumable()
    return record is not None and record.runtime.harness == job.harness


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
        self.progress = Progress()

    async def run(self) -> AgentStatus:
        """Each step notes that it is done, so a retry on this machine repeats none."""
        try:
            found = self._folder.progress()
            if found and (found.status or self._session.workspace.is_dir()):
                self.progress = found
            else:
                await self._prepare()
            return self.progress.status or await self._finish()
        except HarnessError as error:
            raise (TransientError if error.failure.transient else FinalError)(str(error)) from None
        except GitError as error:
            raise TransientError(f"git failed: {code_span(error.said[-500:])}.") from None

    async def _prepare(self) -> None:
        with self._session.locked():
            await asyncio.to_thread(self._folder.reset, self.work.attachments)
            await asyncio.to_thread(remove_tree, self._session.workspace)
            self._session.workspace.mkdir(parents=True)
            if checkout := self.work.checkout:
                async with self.cache.open(self.request.subject.repo_id, await self.remote()) as git:
                    await workspace.check_out(
                        git, checkout.commit, checkout.base, self._session.workspace, self._folder.index
                    )
        self._note()

    async def _finish(self) -> AgentStatus:
        cause = "" if self.progress.answered else await self._take_turn()
        with self._session.locked():
            if not cause and self.work.returns_patch and (checkout := self.work.checkout):
                async with self.cache.open(self.request.subject.repo_id, await self.remote()) as git:
                    patch = await workspace.take_patch(
                        git, checkout.commit, self._session.workspace, self._folder.index
                    )
                if patch:
                    self._folder.keep(PATCH_FILE, patch)
            phase = Phase.FAILED if cause else Phase.SUCCEEDED
            files = self._folder.handles(self.work.result_file, PATCH_FILE)
            status = AgentStatus(
                phase=phase, state=phase, cause=cause, files=files, cost_usd=self.progress.spent_usd
            )
            self._note(status=status)
            # The next run gets a new checkout in any case.
            await asyncio.to_thread(remove_tree, self._session.workspace)
            if session_key(self.request) == self.request.run_id:
                await asyncio.to_thread(self._session.forget)
        return status

    async def _take_turn(self) -> str:
        """Returns why there is no result, if there is none. Limits hold for the run, across its attempts."""
        job, before = self.job, self.progress
        budget, seconds = job.max_budget_usd - before.spent_usd, job.timeout_seconds - before.spent_seconds
        if budget <= 0 or seconds <= 0:
            return _reached("budget" if budget <= 0 else "timeout", job, self.request)
        resumed, began = await asyncio.to_thread(resumes, self._session, job), time.monotonic()

        def on_event(event: Event) -> None:
            if isinstance(event, Started):
                self._note(has_begun=True)
            if isinstance(event, Spent):
                elapsed = before.spent_seconds + time.monotonic() - began
                self._note(spent_usd=before.spent_usd + (event.cost.usd or 0), spent_seconds=elapsed)
            self.listener(event)

        folder = self._folder.attachments
        turn = Turn(
            config=job.model_copy(update={"max_budget_usd": budget, "timeout_seconds": seconds}).as_local(),
            prompt=local_prompt(
                self.work, str(folder), resumed=resumed, interrupted=resumed and before.has_begun
            ),
            workspace=self._session.workspace,
            attachments=folder,
            result_schema=self.work.schema,
            session_key=session_key(self.request),
            resume=resumed,
        )
        outcome = await run_turn(turn, self.host, on_event)
        self._note(spent_usd=before.spent_usd + (outcome.cost.usd or 0))
        return await self._judge(outcome, resumed)

    async def _judge(self, outcome: Outcome, resumed: bool) -> str:
        if outcome.limit:
            return _reached(outcome.limit, self.job, self.request)
        if failure := outcome.failure:
            if failure.transient or (resumed and not self._session.resumable()):
                raise TransientError(failure.message)
            # The conversation itself may be the trouble, and the next run must not inherit that.
            await asyncio.to_thread(self._session.forget)
            return failure.message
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
        "turns": (f"limit of {job.max_turns} turns", "max_turns"),
        "budget": (f"budget of ${job.max_budget_usd:g}", "max_budget_usd"),
        "timeout": (f"time limit of {spoken(timedelta(seconds=job.timeout_seconds))}", "timeout_seconds"),
    }[limit]
    return f"The agent was stopped at its {what}. That is `{key}` of the `{request.role}` job."
