"""A checkout for a local agent, and the patch of what the agent made of it."""

import asyncio
import os
import shutil
import stat
from dataclasses import replace
from pathlib import Path
from typing import Any

from activities.git.command import Git
from harness.folders import remove_tree

_HISTORY = 20
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head")


async def check_out(cache: Git, commit: str, base: str | None, workspace: Path, index: Path) -> None:
    """The workspace is new, so no agent has written to its `.git` yet. That holds no address or token."""
    refs = {"refs/work/head": commit} | ({"refs/work/base": base} if base else {})
    await _fetch(cache, refs)
    own = replace(cache, directory=workspace / ".git")
    own.directory.mkdir(parents=True)
    await own.run("init", "--quiet", "--template=", "--initial-branch=main")
    await own.run(*_FETCH, f"--depth={_HISTORY}", cache.directory.as_uri(), *(f"{ref}:{ref}" for ref in refs))
    await own.run("checkout", "--quiet", "--detach", commit, GIT_WORK_TREE=str(workspace))
    shutil.copy2(own.directory / "index", index)


async def take_patch(cache: Git, commit: str, workspace: Path, index: Path) -> bytes:
    """Uses our own repository and our copy of the index, after removing all that git would trust in there."""
    await asyncio.to_thread(_disarm, workspace)
    await _fetch(cache, {"refs/work/head": commit})
    ours: dict[str, Any] = {"GIT_WORK_TREE": str(workspace), "GIT_INDEX_FILE": str(index)}
    await cache.run("add", "--all", "--", ":/", **ours)
    return await cache.run("diff-index", "--cached", "--patch", "--binary", "--full-index", commit, **ours)


async def _fetch(cache: Git, refs: dict[str, str]) -> None:
    wanted = [f"+{commit}:{ref}" for ref, commit in refs.items()]
    await cache.run(*_FETCH, f"--depth={_HISTORY}", cache.remote.url(), *wanted)


def _disarm(workspace: Path) -> None:
    """A nested `.git` can name programs to run, and a pipe named `.gitignore` would block for ever."""
    workspace.chmod(stat.S_IRWXU)
    for parent, folders, files in os.walk(workspace):
        for name in [*folders, *files]:
            path = Path(parent, name)
            mode = path.lstat().st_mode
            if name.lower() == ".git" or not (stat.S_ISREG(mode) or stat.S_ISDIR(mode) or stat.S_ISLNK(mode)):
                remove_tree(path)
            elif stat.S_ISDIR(mode) and mode & stat.S_IRWXU != stat.S_IRWXU:
                path.chmod(mode | stat.S_IRWXU)
