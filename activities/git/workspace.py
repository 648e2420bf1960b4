"""A checkout for a local agent, and the patch of what the agent made of it."""

import asyncio
import os
import shutil
import stat
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from activities.errors import FinalError
from activities.git.command import Git, GitError
from domain.patches import PATCH_BYTES
from domain.text.compose import code_span
from harness.folders import remove_tree

_HISTORY = 20
# Files are exactly as stored. git's conversions would report changes that the agent never made.
_NO_CONVERSIONS = "* -text -eol -ident -filter -working-tree-encoding !diff\n"
# The patch is held in memory. A small change to a large file is still allowed.
_CHANGED_BYTES = 4 * PATCH_BYTES
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head")


async def check_out(cache: Git, commit: str, base: str | None, workspace: Path, index: Path) -> None:
    """The workspace is new, so no agent has written to its `.git` yet. That holds no address or token."""
    refs = {"refs/work/head": commit} | ({"refs/work/base": base} if base else {})
    await _fetch(cache, refs)
    own = replace(cache, directory=workspace / ".git")
    own.directory.mkdir(parents=True)
    # Without being told of its work tree, git would make the repository a bare one.
    await own.run("init", "--quiet", "--template=", "--initial-branch=main", GIT_WORK_TREE=str(workspace))
    _stop_conversions(own)
    await own.run(*_FETCH, f"--depth={_HISTORY}", cache.directory.as_uri(), *(f"{ref}:{ref}" for ref in refs))
    await own.run("checkout", "--quiet", "--detach", commit, GIT_WORK_TREE=str(workspace))
    shutil.copy2(own.directory / "index", index)


async def take_patch(cache: Git, commit: str, workspace: Path, index: Path) -> bytes:
    """Uses our own repository and our copy of the index, after removing all that git would trust in there."""
    await asyncio.to_thread(_disarm, workspace)
    try:
        await cache.run("cat-file", "-e", commit)
    except GitError:
        await _fetch(cache, {"refs/work/head": commit})
    _stop_conversions(cache)
    ours: dict[str, Any] = {"GIT_WORK_TREE": str(workspace), "GIT_INDEX_FILE": str(index)}
    changed = await cache.run("ls-files", "-z", "--others", "--modified", "--exclude-standard", **ours)
    await asyncio.to_thread(_require_modest, workspace, os.fsdecode(changed).split("\0")[:-1])
    try:
        await cache.run("add", "--all", "--", ":/", **ours)
    except GitError as error:
        raise FinalError(f"git cannot take the agent's files: {code_span(error.said[-500:])}.") from None
    return await cache.run("diff-index", "--cached", "--patch", "--binary", "--full-index", commit, **ours)


async def _fetch(cache: Git, refs: dict[str, str]) -> None:
    wanted = [f"+{commit}:{ref}" for ref, commit in refs.items()]
    await cache.run(*_FETCH, f"--depth={_HISTORY}", cache.remote.url(), *wanted)


def _stop_conversions(git: Git) -> None:
    (git.directory / "info").mkdir(exist_ok=True)
    (git.directory / "info" / "attributes").write_text(_NO_CONVERSIONS)


def _require_modest(workspace: Path, changed: list[str]) -> None:
    sizes: Counter[str] = Counter()
    for name in changed:
        with suppress(OSError):
            sizes[name.partition("/")[0]] += (workspace / name).lstat().st_size
    if sizes.total() > _CHANGED_BYTES:
        largest = os.fsencode(max(sizes, key=sizes.__getitem__)).decode(errors="replace")
        raise FinalError(
            f"The agent left {sizes.total() // 1_000_000:,} MB of changed files that git does not ignore, "
            f"mostly in {code_span(largest)}."
        )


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
            elif stat.S_ISREG(mode) and not mode & stat.S_IRUSR:
                path.chmod(mode | stat.S_IRUSR)
