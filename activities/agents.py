"""The activities around an agent: dispatch, look at and cancel one on Oz, and collect any agent's result."""

import asyncio
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from temporalio import activity

from activities.errors import FinalError, TransientError
from activities.github.reader import Reader
from activities.runtimes.files import AgentFiles
from activities.runtimes.oz import OzRuntime
from domain.decisions import Start
from domain.effects import Effect
from domain.events import Request
from domain.patches import PATCH_FILE
from domain.prompts import Assignment, assignment
from domain.roles import ROLES
from domain.roles.definition import InvalidResultError, MissingPatchError
from domain.stops import Stop, stop_for_edit, stop_for_state
from domain.text.secrets import redact, redact_known
from domain.value import Value
from domain.waiting import AgentStatus
from skills import Skills

_RESULT_BYTES = 5_000_000


class DispatchInput(Value):
    request: Request
    start: Start
    look_since: datetime | None = None
    """Set when an earlier attempt may have started an agent."""


class Dispatched(Value):
    agent_id: str | None = None
    skill_hash: str | None = None
    stop: Stop | None = None


class StatusInput(Value):
    request: Request
    agent_id: str


class CollectInput(Value):
    request: Request
    start: Start
    agent_id: str | None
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


@dataclass(frozen=True)
class Briefer:
    reader: Reader
    skills: Skills

    async def brief(self, request: Request, start: Start) -> Assignment | Stop:
        facts = await self.reader.for_dispatch(request, start)
        stop = stop_for_state(facts, start.head, start.go_ahead) or stop_for_edit(facts, start.text)
        return stop or await asyncio.to_thread(
            assignment, facts, start.session, self.skills.texts.__getitem__
        )


class AgentActivities:
    def __init__(
        self, reader: Reader, briefer: Briefer, oz: OzRuntime, files: AgentFiles, secrets: list[str]
    ) -> None:
        self._reader, self._briefer, self._oz, self._files, self._secrets = (
            reader,
            briefer,
            oz,
            files,
            secrets,
        )

    @activity.defn
    async def dispatch_agent(self, given: DispatchInput) -> Dispatched:
        request = given.request
        work = await self._briefer.brief(request, given.start)
        if isinstance(work, Stop):
            return Dispatched(stop=work)
        started = await self._oz.find(request, given.look_since) if given.look_since else []
        agent_id = started[0] if started else await self._oz.start(request, given.start.job, work)
        return Dispatched(agent_id=agent_id, skill_hash=work.skill_hash)

    @activity.defn
    async def check_agent(self, given: StatusInput) -> AgentStatus:
        status = await self._oz.status(given.agent_id)
        wanted = (ROLES[given.request.role].result_file, PATCH_FILE)
        files = {name: handle for name, handle in status.files.items() if name in wanted}
        return status.model_copy(
            update={"cause": redact(redact_known(status.cause, self._secrets)), "files": files}
        )

    @activity.defn
    async def collect_result(self, given: CollectInput) -> Plan:
        request, role = given.request, ROLES[given.request.role]
        content, facts = await asyncio.gather(
            self._files.collect(given.files[role.result_file], _RESULT_BYTES),
            self._reader.for_result(request, given.start),
        )
        if stop := stop_for_state(facts, given.start.head, given.start.go_ahead):
            return Plan(stop=stop)
        looks_again = given.agent_id if activity.info().attempt > 1 else None
        files = (await self._oz.status(looks_again)).files if looks_again else given.files
        facts = replace(facts, patch=files.get(PATCH_FILE))
        try:
            result = role.parse(redact_known(content.decode("utf-8-sig", "replace"), self._secrets))
            return Plan(effects=await asyncio.to_thread(role.plan, result, facts))
        except InvalidResultError as error:
            # A patch can be listed later than the result that was uploaded after it.
            waited = datetime.now(UTC) - activity.info().scheduled_time
            may_come = isinstance(error, MissingPatchError) and given.agent_id and waited < given.grace
            raise (TransientError if may_come else FinalError)(str(error)) from None

    @activity.defn
    async def cancel_agents(self, given: CancelInput) -> list[str]:
        doomed = [each for each in given.agent_ids if each != given.keep]
        for agent_id in doomed:
            await self._oz.cancel(agent_id)
        for agent_id in await self._oz.find(given.request, given.look_since) if given.look_since else ():
            if agent_id != given.keep and agent_id not in doomed:
                await self._oz.cancel(agent_id)
                doomed.append(agent_id)
        return doomed
