"""What a run would do, or would be told, in place of doing it."""

import json
import re
import sys
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from temporalio import activity

from activities.agents import Briefer
from activities.applying import ApplyInput
from activities.github.reader import Reader
from activities.github.writing import Receipt
from activities.runtimes.files import AgentFiles
from activities.runtimes.local import resumes, session_key
from activities.runtimes.run_folder import RunFolder
from domain import effects
from domain.admission import admit
from domain.decisions import Act, Start
from domain.events import Request
from domain.journal import Journal
from domain.patches import PATCH_BYTES
from domain.prompts import local_prompt, oz_prompt
from domain.stops import Stop
from harness.sessions import session_for
from settings.loading import StartupError
from worker.service import Setup

_ESCAPES = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def inert(text: str) -> str:
    """Strangers' text must not command the terminal."""
    return _ESCAPES.sub("\N{REPLACEMENT CHARACTER}", text)


def printing_applier(files: AgentFiles) -> Callable[[ApplyInput], Awaitable[Receipt]]:
    @activity.defn
    async def apply_effect(given: ApplyInput) -> Receipt:
        effect = given.effect
        if isinstance(effect, effects.ShowStatus):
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


async def show_prompt(setup: Setup, reader: Reader, request: Request) -> None:
    while (
        isinstance(start := admit(await reader.for_admission(request), Journal(), datetime.now(UTC)), Act)
        and start.then
    ):
        request = start.then[0]
    if not isinstance(start, Start):
        raise StartupError(f"No agent would run. {start.reason}")
    work = await Briefer(reader, setup.skills).brief(request, start)
    if isinstance(work, Stop):
        raise StartupError(f"No agent would run. {work.reason}")

    if start.job.harness == "oz":
        _show("Prompt", oz_prompt(work, resumed=False))
    else:
        state_dir = setup.host.state_dir
        resumed = resumes(session_for(state_dir, session_key(request)), start.job)
        _show(
            "Prompt",
            local_prompt(work, str(RunFolder(state_dir, request.run_id).attachments), resumed=resumed),
        )
        _show("Schema of the result", json.dumps(work.schema))
    for name, text in work.attachments.items():
        _show(f"Attachment {name}", text)


def _show(title: str, text: str) -> None:
    sys.stdout.write(f"===== {title} =====\n{inert(text) if sys.stdout.isatty() else text}\n\n")
    sys.stdout.flush()
