"""Removes the sessions and workspaces that nobody has used for a while."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import structlog

from harness.folders import remove_tree
from harness.sessions import Session, SessionBusyError

log = structlog.get_logger()


def clean_up(state_dir: Path, unused_for: timedelta) -> list[str]:
    """Returns the names removed. It blocks on the disk, and leaves alone a session that is in a turn."""
    names = {lock.stem for lock in state_dir.glob("sessions/*.lock")}
    names |= {workspace.name for workspace in state_dir.glob("workspaces/*")}
    cutoff = (datetime.now(UTC) - unused_for).timestamp()
    return [name for name in sorted(names) if _remove_if_old(Session(state_dir, name), cutoff)]


def _remove_if_old(session: Session, cutoff: float) -> bool:
    try:
        with session.locked():
            if _last_use(session) > cutoff:
                return False
            session.forget()
            remove_tree(session.workspace)
            session.lock_file.unlink()
            return True
    except SessionBusyError:
        return False
    except (OSError, RecursionError) as error:
        log.warning("cannot remove a session", session=session.name, error=str(error))
        return False


def _last_use(session: Session) -> float:
    """The agent can give its workspace any date, so that counts only where there is no session."""
    for path in (session.folder, session.workspace):
        with suppress(FileNotFoundError):
            return path.lstat().st_mtime
    return 0
