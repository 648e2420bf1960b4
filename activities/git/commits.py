"""Makes commits from a patch without a checkout, fetching only the files that the patch touches."""

import re
from dataclasses import dataclass
from datetime import datetime

from activities.git.command import Git, GitError

_SUBMODULE, _ABSENT = b"160000", b"000000"
# GitHub's limit for one file. A binary patch is compressed, so a small one can ask for any amount of memory.
_MOST_BINARY_BYTES = 100 * 2**20
_BINARY_SIZE = re.compile(rb"^GIT binary patch\n(?:literal|delta) (\d{1,20})", re.MULTILINE)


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
    await _fetch(git, [f"+{commit}:refs/fetched".encode()], f"--depth={depth}", negotiation="default")


async def _fetch(git: Git, wanted: list[bytes], *options: str, negotiation: str) -> None:
    # No other command knows of `origin`, so none can fall back to fetching whatever it finds missing.
    await git.run(
        *("-c", f"remote.origin.url={git.remote.url()}", "-c", f"fetch.negotiationAlgorithm={negotiation}"),
        *("-c", "remote.origin.promisor=true", "-c", "remote.origin.partialCloneFilter=blob:none"),
        *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--filter=blob:none", *options),
        *("--stdin", "origin"),
        stdin=b"\n".join(wanted),
    )


async def apply_patch(git: Git, parent: str, patch: bytes, *, three_way: bool = False) -> str:
    """The tree that results."""
    if sum(map(int, _BINARY_SIZE.findall(patch))) > _MOST_BINARY_BYTES:
        raise PatchError("its binary files exceed 100 MiB")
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
    entries = (line.partition(b"\t") for line in (await git.run("ls-files", "--stage", "-z")).split(b"\0"))
    blobs = [
        about.split()[1]
        for about, _, path in entries
        if path in paths and about and not about.startswith(_SUBMODULE)
    ]
    if blobs:
        await _fetch(git, blobs, negotiation="noop")


async def changed_modes(git: Git, parent: str, tree: str) -> dict[str, str]:
    """Read from the trees and not from the patch's text, so that no spelling of a path can hide it."""
    fields = (
        (await git.run("diff-tree", "-r", "-z", "--no-renames", parent, tree))
        .decode(errors="replace")
        .split("\0")
    )
    return {path: about.split()[1] for about, path in zip(fields[::2], fields[1::2], strict=False)}


async def changed_content(git: Git, parent: str, tree: str) -> bytes:
    """Every changed file as it will be pushed, run together."""
    listed = await git.run("diff-tree", "-r", "-z", "--no-renames", parent, tree)
    changes = (about.split() for about in listed.split(b"\0")[:-1:2])
    blobs = {blob for _, mode, _, blob, _ in changes if mode not in (_SUBMODULE, _ABSENT)}
    return await git.run("cat-file", "--batch", stdin=b"\n".join(blobs))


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
