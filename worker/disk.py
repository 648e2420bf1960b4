"""The worker's part of the state folder."""

import asyncio
import secrets
from datetime import timedelta
from pathlib import Path

import structlog
from filelock import FileLock

from activities.runtimes.run_folder import remove_old_runs
from harness.cleaning import clean_up

# A result may wait three days for GitHub.
_RUN_FOLDERS_KEPT = timedelta(days=4)
_TIDY_SECONDS = 3600

log = structlog.get_logger()


def host_id(state_dir: Path) -> str:
    """Names the disk and not the process, so that a restarted worker finishes what its forerunner left."""
    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = state_dir / "host-id"
    with FileLock(state_dir / "host-id.lock"):
        if not (path.exists() and path.read_text()):
            path.write_text(secrets.token_hex(6))
        return path.read_text().strip()


async def keep_tidy(state_dir: Path, sessions_kept: timedelta) -> None:
    while True:
        try:
            await asyncio.to_thread(clean_up, state_dir, sessions_kept)
            await asyncio.to_thread(remove_old_runs, state_dir, _RUN_FOLDERS_KEPT)
        except OSError as error:
            log.warning("cannot tidy the state folder", cause=str(error))
        await asyncio.sleep(_TIDY_SECONDS)
