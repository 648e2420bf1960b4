"""What a local session has been told, and so what a run still has to tell it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from activities.runtimes.run_folder import RunFolder
from domain import events
from domain.events import Request
from domain.jobs import Job
from domain.prompts import Assignment, local_prompt
from domain.roles import ROLES
from domain.value import Value
from harness.sessions import Session, session_for


class _Told(Value):
    run_id: str
    work: events.Session


def session_key(request: Request) -> str:
    is_kept = ROLES[request.role].keeps_session and not request.is_dry_run
    return request.session_key if is_kept else request.run_id


@dataclass(frozen=True)
class Briefing:
    """Kept beside the session. The journal knows nothing of cancelled runs, other hosts or runs by hand."""

    session: Session
    request: Request
    work: Assignment
    told: _Told | None

    @classmethod
    def read(cls, state_dir: Path, request: Request, job: Job, work: Assignment) -> Self:
        session = session_for(state_dir, session_key(request))
        record, told = session.resumable(), None
        if record and record.runtime.harness == job.harness:
            with suppress(FileNotFoundError, ValueError):
                told = _Told.model_validate_json(_file(session).read_bytes())
        return cls(session, request, work, told)

    @property
    def resumes(self) -> bool:
        return self.told is not None

    @property
    def was_interrupted(self) -> bool:
        """Whether the session's last prompt was this very run's."""
        return self.told is not None and self.told.run_id == self.request.run_id

    @property
    def prompt(self) -> str:
        return local_prompt(
            replace(self.work, earlier=self.told.work) if self.told else self.work,
            str(RunFolder(self.session.state_dir, self.request.run_id).attachments),
            resumed=self.resumes,
            interrupted=self.was_interrupted,
        )

    def note_heard(self) -> None:
        """Only once the model has replied: a session is on disk before its CLI has stored the prompt."""
        commit = self.work.checkout.commit if self.work.checkout else None
        work = events.Session(commit=commit, skill_hash=self.work.skill_hash)
        draft = _file(self.session).with_suffix(".draft")
        draft.write_text(_Told(run_id=self.request.run_id, work=work).model_dump_json())
        draft.replace(_file(self.session))


def _file(session: Session) -> Path:
    return session.folder / "told.json"
