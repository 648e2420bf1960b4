"""Makes commits from a patch without a checkout, fetching only the files that the patch touches."""

from dataclasses import dataclass
from datetime import datetime

from activities.git.command import Git, GitError

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--filter=blob:none")


class PatchError(Exception):
    """The patch does not fit the commit."""


@dataclass(frozen=True)
class Signature:
    name: str
    email: str
    at: datetime

    @property
    def variables(self) -> dict[str, str]:
        values = {"NAME": self.name, "EMAIL": self.email, "DATE": f"@{int(self.at.timestamp())} +0000"}
        return {
            f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in values.items()
        }


async def fetch(git: Git, commit: str, depth: int = 1) -> None:
    """Also finds a fork's commit, which `refs/pull/N/head` makes part of the base repository."""
    # The ref tells the next fetch what we have, so that it brings only the trees that changed.
    await git.run(*_FETCH, f"--depth={depth}", "origin", f"+{commit}:refs/fetched")


async def apply_patch(git: Git, parent: str, patch: bytes, *, three_way: bool = False) -> str:
    """The tree that results."""
    await git.run("read-tree", parent)
    try:
        listed = await git.run("apply", "--numstat", "-z", stdin=patch)
        listed += await git.run("apply", "--numstat", "-z", "--reverse", stdin=patch)
    except GitError as error:
        raise PatchError(error.said) from None
    await _fetch_files(git, {line.split(b"\t", 2)[-1] for line in listed.split(b"\0")})
    try:
        await git.run(
            "apply", "--cached", "--whitespace=nowarn", *(["--3way"] if three_way else []), stdin=patch
        )
    except GitError as error:
        raise PatchError(error.said) from None
    return await git.text("write-tree", "--missing-ok")


async def _fetch_files(git: Git, paths: set[bytes]) -> None:
    """In one request, where git would make one for each file."""
    entries = (line.partition(b"\t") for line in (await git.run("ls-files", "--stage", "-z")).split(b"\0"))
    blobs = [
        about.split()[1]
        for about, _, path in entries
        if path in paths and about and not about.startswith(b"160000")
    ]
    if blobs:
        await git.run(
            "-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--stdin", "origin", stdin=b"\n".join(blobs)
        )


async def changed_modes(git: Git, parent: str, tree: str) -> dict[str, str]:
    """Read from the trees and not from the patch's text, so that no spelling of a path can hide it."""
    fields = (
        (await git.run("diff-tree", "-r", "-z", "--no-renames", parent, tree))
        .decode(errors="replace")
        .split("\0")
    )
    return {path: about.split()[1] for about, path in zip(fields[::2], fields[1::2], strict=False)}


async def patch_between(git: Git, parent: str, commit: str) -> bytes:
    """With the full blob ids that a three-way merge needs."""
    return await git.run("diff-tree", "-p", "--binary", "--full-index", "--no-renames", parent, commit)


async def commit_tree(git: Git, tree: str, parent: str | None, message: str, by: Signature) -> str:
    parents = ["-p", parent] if parent else []
    return await git.text("commit-tree", *parents, tree, stdin=message.encode(), **by.variables)


async def tree_of_file(git: Git, name: str, content: bytes) -> str:
    blob = await git.text("hash-object", "-w", "--stdin", stdin=content)
    return await git.text("mktree", stdin=f"100644 blob {blob}\t{name}\n".encode())


async def commit_with_line(git: Git, head: str, line: str) -> str | None:
    return await git.text("log", "-1", "--format=%H", "--extended-regexp", f"--grep=^{line}$", head) or None
