"""The activities around an agent: dispatch it, look at it, collect its result, cancel it."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from temporalio import activity

from activities.errors import FinalError, TransientError
from activities.github.reader import Reader
from activities.runtimes.protocol import Checkout, Job, Runtime
from domain.decisions import Start
from domain.effects import Effect
from domain.events import Request
from domain.facts import Facts
from domain.patches import PATCH_FILE
from domain.prompts import assignment
from domain.roles import ROLES
from domain.roles.definition import InvalidResultError, MissingPatchError
from domain.stops import Stop, stop_for_edit, stop_for_state
from domain.text.secrets import redact, redact_known
from domain.value import Value
from domain.waiting import AgentStatus
from skills import read_skill

_RESULT_BYTES = 5_000_000


class DispatchInput(Value):
    request: Request
    start: Start
    look_since: datetime | None = None
    """Set when an earlier attempt may have started an agent."""


class Dispatched(Value):
    agent_id: str | None = None
    model: str | None = None
    skill_hash: str | None = None
    stop: Stop | None = None


class StatusInput(Value):
    request: Request
    agent_id: str


class CollectInput(Value):
    request: Request
    start: Start
    agent_id: str
    files: dict[str, str]
    grace: timedelta


class Plan(Value):
    effects: list[Effect] = []
    stop: Stop | None = None


class CancelInput(Value):
    request: Request
    agent_ids: list[str]
    look_since: datetime | None = None
    keep: str | None = None


class AgentActivities:
    def __init__(self, reader: Reader, runtime: Runtime, secrets: list[str]) -> None:
        self._reader, self._runtime, self._secrets = reader, runtime, secrets

    @activity.defn
    async def dispatch_agent(self, given: DispatchInput) -> Dispatched:
        request, role = given.request, ROLES[given.request.role]
        facts = await self._reader.for_dispatch(request, given.start)
        if stop := stop_for_state(facts, given.start.head) or stop_for_edit(facts, given.start.text):
            return Dispatched(stop=stop)
        work = assignment(role, await asyncio.to_thread(role.brief, facts), read_skill)
        job = Job(
            request,
            role.title.format(number=request.subject.number),
            work,
            role.result_file,
            _checkout(facts),
        )
        started = await self._runtime.find(request, given.look_since) if given.look_since else []
        agent_id = started[0] if started else await self._runtime.start(job)
        return Dispatched(agent_id=agent_id, model=self._runtime.model, skill_hash=work.skill_hash)

    @activity.defn
    async def check_agent(self, given: StatusInput) -> AgentStatus:
        status = await self._runtime.status(given.agent_id)
        wanted = (ROLES[given.request.role].result_file, PATCH_FILE)
        files = {name: handle for name, handle in status.files.items() if name in wanted}
        return status.model_copy(
            update={"cause": redact(redact_known(status.cause, self._secrets)), "files": files}
        )

    @activity.defn
    async def collect_result(self, given: CollectInput) -> Plan:
        request, role = given.request, ROLES[given.request.role]
        content, facts = await asyncio.gather(
            self._runtime.collect(given.files[role.result_file], _RESULT_BYTES),
            self._reader.for_result(request, given.start),
        )
        if stop := stop_for_state(facts, given.start.head):
            return Plan(stop=stop)
        is_retry = activity.info().attempt > 1
        files = (await self._runtime.status(given.agent_id)).files if is_retry else given.files
        facts = replace(facts, patch=files.get(PATCH_FILE))
        try:
            result = role.parse(redact_known(content.decode("utf-8-sig", "replace"), self._secrets))
            return Plan(effects=await asyncio.to_thread(role.plan, result, facts))
        except InvalidResultError as error:
            # A patch can be listed later than the result that was uploaded after it.
            waited = datetime.now(UTC) - activity.info().scheduled_time
            may_come = isinstance(error, MissingPatchError) and waited < given.grace
            raise (TransientError if may_come else FinalError)(str(error)) from None

    @activity.defn
    async def cancel_agents(self, given: CancelInput) -> list[str]:
        doomed = [each for each in given.agent_ids if each != given.keep]
        for agent_id in doomed:
            await self._runtime.cancel(agent_id)
        for agent_id in await self._runtime.find(given.request, given.look_since) if given.look_since else ():
            if agent_id != given.keep and agent_id not in doomed:
                await self._runtime.cancel(agent_id)
                doomed.append(agent_id)
        return doomed


def _checkout(facts: Facts) -> Checkout | None:
    target = facts.target
    if target is None:
        return None
    return Checkout(
        url=f"{facts.snapshot.repository.url}.git",
        commit=target.commit,
        ref=f"refs/pull/{target.pull}/head" if target.fork else None,
        returns_patch=ROLES[facts.request.role].returns_patch,
    )
