"""A local run's own folder, closed to the agent. It lets a retry go on where a killed worker was."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from activities.errors import FinalError
from domain.value import Value
from domain.waiting import AgentStatus
from harness.folders import remove_tree

LOCAL_HANDLE = "local:"


class Progress(Value):
    spent_usd: float = 0
    spent_seconds: float = 0
    answered: bool = False
    status: AgentStatus | None = None


@dataclass(frozen=True)
class RunFolder:
    state_dir: Path
    run_id: str

    @property
    def path(self) -> Path:
        return self.state_dir.resolve() / "runs" / self.run_id

    @property
    def attachments(self) -> Path:
        return self.path / "attachments"

    @property
    def index(self) -> Path:
        return self.path / "index"

    def attach(self, attachments: dict[str, str]) -> None:
        self.drop_inputs()
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.attachments.mkdir(parents=True)
        for name, text in attachments.items():
            (self.attachments / name).write_bytes(text.encode(errors="replace"))

    def drop_inputs(self) -> None:
        remove_tree(self.attachments)
        self.index.unlink(missing_ok=True)

    def progress(self) -> Progress:
        try:
            return Progress.model_validate_json((self.path / "progress.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return Progress()

    def note(self, progress: Progress) -> None:
        self.keep("progress.json", progress.model_dump_json().encode())

    def keep(self, name: str, content: bytes) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self.path / "draft"
        draft.write_bytes(content)
        draft.replace(self.path / name)

    def handles(self, *names: str) -> dict[str, str]:
        return {name: f"{LOCAL_HANDLE}{self.run_id}/{name}" for name in names if (self.path / name).exists()}


def read_handle(state_dir: Path, handle: str, limit: int) -> bytes:
    run_id, _, name = handle.removeprefix(LOCAL_HANDLE).partition("/")
    path = RunFolder(state_dir, run_id).path / name
    try:
        if path.stat().st_size > limit:
            raise FinalError(f"The agent's `{name}` is larger than {limit // 1_000_000} MB.")
        return path.read_bytes()
    except FileNotFoundError:
        raise FinalError(f"The agent's `{name}` is no longer on the worker's disk.") from None


def remove_old_runs(state_dir: Path, unused_for: timedelta) -> None:
    cutoff = (datetime.now(UTC) - unused_for).timestamp()
    for folder in state_dir.glob("runs/*"):
        if folder.stat().st_mtime < cutoff:
            remove_tree(folder)
