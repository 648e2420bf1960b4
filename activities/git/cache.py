"""A bounded, disposable cache of shallow fetches that hold commits and trees but hardly any files."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from filelock import AsyncFileLock, FileLock, Timeout

from activities.git.command import Git, GitError, Remote

# Nothing is ever repacked, and git slows down with each pack.
_MOST_PACKS = 200


class GitCache:
    def __init__(self, directory: Path, limit_bytes: int) -> None:
        self._directory, self._limit_bytes = directory.absolute(), limit_bytes

    @asynccontextmanager
    async def open(self, repo_id: int, remote: Remote) -> AsyncIterator[Git]:
        """One user at a time, across the processes that share the folder."""
        git = Git(self._directory / f"{repo_id}.git", remote)
        self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        async with AsyncFileLock(git.directory.with_suffix(".lock")):
            if await asyncio.to_thread(_start_afresh, git.directory):
                await git.run("init", "--bare", "--quiet", "--template=")
            # Left behind by a kill or an error, this makes the next user start afresh.
            in_use = git.directory / "in-use"
            in_use.touch()
            try:
                yield git
            except Exception as error:
                if not isinstance(error, GitError):
                    in_use.unlink()
                raise
            in_use.unlink()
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
            with suppress(Timeout), FileLock(repository.with_suffix(".lock"), blocking=False):
                shutil.rmtree(repository, ignore_errors=True)
                excess -= sizes[repository][1]


def _start_afresh(directory: Path) -> bool:
    is_sound = (directory / "HEAD").exists() and not (directory / "in-use").exists()
    if is_sound and len(list(directory.glob("objects/pack/*.pack"))) < _MOST_PACKS:
        return False
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    return True
