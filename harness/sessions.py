"""Sessions on disk: for each key a file, a private folder and a lock."""

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, ValidationError

from domain.agents import AgentConfig
from domain.value import Value
from harness.folders import remove_tree
from harness.turn import HarnessError

_LONGEST_NAME = 100


class SessionRecord(Value):
    version: Literal[1] = 1
    session_key: str
    session_id: Annotated[str, Field(pattern=r"^[\w-]+$")]
    cwd: Path
    updated_at: AwareDatetime
    runtime: AgentConfig


class SessionBusyError(HarnessError):
    def __init__(self) -> None:
        super().__init__("Another turn is using this session.", transient=True)


@dataclass(frozen=True)
class Session:
    """The agent can write to the workspace, the home and the transcripts, and never sees the rest."""

    state_dir: Path
    name: str

    @property
    def file(self) -> Path:
        return self.state_dir / "sessions" / f"{self.name}.session.json"

    @property
    def lock_file(self) -> Path:
        return self.state_dir / "sessions" / f"{self.name}.lock"

    @property
    def folder(self) -> Path:
        return self.state_dir / "sessions" / f"{self.name}.d"

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def transcripts(self) -> Path:
        return self.folder / "transcripts"

    @property
    def scratch(self) -> Path:
        """Emptied for each turn, so that no turn can leave settings for the next."""
        return self.folder / "turn"

    @property
    def workspace(self) -> Path:
        """A place for the caller's checkout, which is cleaned up together with the session."""
        return self.state_dir / "workspaces" / self.name

    def read(self) -> SessionRecord | None:
        """A file that is damaged, or of another version, counts as none."""
        try:
            return SessionRecord.model_validate_json(self.file.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def resumable(self) -> SessionRecord | None:
        record = self.read()
        if record is None:
            return None
        names = (name for _, _, files in os.walk(self.transcripts) for name in files)
        return record if any(name.endswith(f"{record.session_id}.jsonl") for name in names) else None

    def save(self, record: SessionRecord) -> None:
        draft = self.folder / "session.draft"
        with draft.open("w", encoding="utf-8") as stream:
            stream.write(record.model_dump_json(indent=2, exclude_none=True) + "\n")
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(self.file)

    def forget(self) -> None:
        self.file.unlink(missing_ok=True)
        remove_tree(self.folder)

    @contextmanager
    def locked(self) -> Iterator[int]:
        """Yields the lock's descriptor. A process that is given a copy holds the lock until it ends."""
        self.lock_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.lock_file.open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                was_replaced = not os.path.samestat(os.fstat(lock.fileno()), self.lock_file.stat())
            except (BlockingIOError, FileNotFoundError):
                raise SessionBusyError from None
            if was_replaced:
                raise SessionBusyError
            yield lock.fileno()


def session_for(state_dir: Path, key: str) -> Session:
    """Keys that differ get names that differ, also where the file system ignores case."""
    name = re.sub(r"^\.|[^a-z0-9_.-]", "-", key.lower())[:_LONGEST_NAME]
    if name != key or not key:
        name = f"{name}+{sha256(os.fsencode(key)).hexdigest()[:16]}"
    return Session(state_dir.resolve(), name)
