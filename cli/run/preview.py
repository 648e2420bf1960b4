"""What a run would do, or would be told, in place of doing it."""

import json
import sys
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from temporalio import activity
from temporalio.client import Client, WorkflowQueryRejectedError
from temporalio.common import QueryRejectCondition
from temporalio.service import RPCError, RPCStatusCode

from activities.agents import Briefer
from activities.applying import ApplyInput
from activities.github.client import RepositoryClient
from activities.github.connection import Connection
from activities.github.reader import Reader
from activities.github.writing import Receipt
from activities.runtimes.briefing import Briefing
from activities.runtimes.files import AgentFiles
from cli.run.terminal import inert
from domain import effects
from domain.admission import admit
from domain.decisions import Act, Start
from domain.events import Request
from domain.journal import Journal
from domain.patches import PATCH_BYTES
from domain.prompts import oz_prompt
from domain.stops import Stop
from settings.loading import StartupError
from worker.service import Setup
from workflows.subjects import SubjectWorkflow


def printing_applier(github: Connection, files: AgentFiles) -> Callable[[ApplyInput], Awaitable[Receipt]]:
    @activity.defn
    async def apply_effect(given: ApplyInput) -> Receipt:
        effect, client = given.effect, RepositoryClient(github, given.request.subject)
        is_skipped = isinstance(effect, effects.CheckRun) and not await client.may_write("checks")
        if is_skipped or isinstance(effect, effects.ShowStatus):
            return Receipt()
        patch = await files.collect(effect.patch, PATCH_BYTES) if isinstance(effect, effects.Push) else b""
        _show(f"Would {effect.action}", _described(effect) + patch.decode(errors="replace"))
        return Receipt()

    return apply_effect


def _described(effect: effects.Effect) -> str:
    match effect:
        case effects.ShowResult():
            return effect.result.text or "(only remove the progress comment)"
        case effects.ChangeLabels():
            return " ".join(
                [*(f"+{each.name}" for each in effect.add), *(f"-{each.name}" for each in effect.remove)]
            )
        case effects.PostReview():
            inline = (f"--- {each.anchor.path}:{each.anchor.line}\n{each.body}" for each in effect.comments)
            return "\n\n".join([f"On {effect.commit}{', blocking' * effect.blocking}:", effect.body, *inline])
        case effects.Push():
            return f"To {effect.target.branch}, on top of {effect.target.commit}:\n\n{effect.message}\n"
    fields = effect.model_dump(exclude={"kind", "marker", "thread_node_id"}, exclude_none=True)
    return "\n".join(f"{name}: {value}" for name, value in fields.items())


async def show_prompt(setup: Setup, reader: Reader, request: Request, service: Client | None) -> None:
    while True:
        facts = await reader.for_admission(request)
        start = admit(facts, await _journal(request, service), datetime.now(UTC))
        if not (isinstance(start, Act) and start.then):
            break
        request = start.then[0]
    if not isinstance(start, Start):
        raise StartupError(f"No agent would run. {start.reason}")
    work = await Briefer(reader, setup.skills).brief(request, start)
    if isinstance(work, Stop):
        raise StartupError(f"No agent would run. {work.reason}")

    if start.job.harness == "oz":
        _show("Prompt", oz_prompt(work, resumed=bool(work.earlier and work.earlier.conversation)))
    else:
        _show("Prompt", Briefing.read(setup.host.state_dir, request, start.job, work).prompt)
        _show("Schema of the result", json.dumps(work.schema))
    for name, text in work.attachments.items():
        _show(f"Attachment {name}", text)


async def _journal(request: Request, service: Client | None) -> Journal:
    if service is None:
        return Journal()
    try:
        handle = service.get_workflow_handle(request.recipient.workflow_id)
        return (
            await handle.query(SubjectWorkflow.status, reject_condition=QueryRejectCondition.NOT_OPEN)
        ).journal
    except WorkflowQueryRejectedError:
        return Journal()
    except RPCError as error:
        if error.status is not RPCStatusCode.NOT_FOUND:
            raise
        return Journal()


def _show(title: str, text: str) -> None:
    sys.stdout.write(f"===== {title} =====\n{inert(text) if sys.stdout.isatty() else text}\n\n")
    sys.stdout.flush()
