"""A bounded, disposable cache of shallow fetches that hold commits and trees but hardly any files."""

import asyncio
import fcntl
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TextIO

from activities.git.command import Git, Remote

# Nothing is ever repacked, and git slows down with each pack.
_MOST_PACKS = 200
_LOCK_POLL_SECONDS = 0.05


class GitCache:
    def __init__(self, directory: Path, limit_bytes: int) -> None:
        self._directory, self._limit_bytes = directory.absolute(), limit_bytes

    @asynccontextmanager
    async def open(self, repo_id: int, remote: Remote) -> AsyncIterator[Git]:
        """One user at a time, across the processes that share the folder."""
        repository = self._directory / f"{repo_id}.git"
        self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with _lock_file(repository) as lock:
                while not _acquire(lock):  # noqa: ASYNC110
                    await asyncio.sleep(_LOCK_POLL_SECONDS)
                git = Git(repository, remote, lock.fileno())
                is_new = await asyncio.to_thread(_start_afresh, repository)
                # Left behind by a kill or an error, this makes the next user start afresh.
                in_use = repository / "in-use"
                in_use.touch()
                if is_new:
                    await git.check_version()
                    await git.run("init", "--bare", "--quiet", "--template=")
                yield git
                in_use.unlink()
        finally:
            await asyncio.to_thread(self._evict)

    def _evict(self) -> None:
        sizes = {}
        for repository in self._directory.glob("*.git"):
            with suppress(FileNotFoundError):
                size = sum(path.stat().st_size for path in repository.rglob("*"))
                sizes[repository] = (repository.stat().st_mtime, size)
        excess = sum(size for _, size in sizes.values()) - self._limit_bytes
        for repository in sorted(sizes, key=sizes.__getitem__):
            if excess <= 0:
                return
            with _lock_file(repository) as lock:
                if _acquire(lock):
                    shutil.rmtree(repository, ignore_errors=True)
                    excess -= sizes[repository][1]


def _lock_file(repository: Path) -> TextIO:
    return repository.with_suffix(".lock").open("a")


def _acquire(lock: TextIO) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _start_afresh(directory: Path) -> bool:
    is_sound = (directory / "HEAD").exists() and not (directory / "in-use").exists()
    if is_sound and len(list(directory.glob("objects/pack/*.pack"))) < _MOST_PACKS:
        return False
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    return True
