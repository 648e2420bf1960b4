"""Reads and moves a remote's refs. A push only ever adds one commit to what is there."""

import re

from activities.git.command import Git, GitError

_DENIED = re.compile(r"returned error: 40[34]|[Rr]epository .*not found")


class RejectedError(Exception):
    """GitHub will not take the push, or somebody else pushed first. The message is GitHub's."""


async def branch_head(git: Git, branch: str, fork: str | None = None) -> str | None:
    ref = f"refs/heads/{branch}"
    try:
        # Without `--heads`, GitHub would list a ref for every pull request there has ever been.
        listed = await git.run("ls-remote", "--heads", git.remote.url(fork), ref)
    except GitError as error:
        if _DENIED.search(error.said):
            raise RejectedError(_explanation(error)) from None
        raise
    heads = (line.partition(b"\t") for line in listed.split(b"\n"))
    return next((commit.decode() for commit, _, name in heads if name == ref.encode()), None)


async def push(git: Git, commit: str, ref: str, fork: str | None = None, *, onto: str | None = None) -> None:
    """`onto` is the commit's parent, where the ref must still be. Without it, the ref must be new."""
    try:
        await git.run(
            # Without negotiating, a parent that is no longer any branch's tip would have to be sent whole.
            *("-c", "push.negotiate=true"),
            # No deltas, whose bases could be files that we do not hold. Over HTTP, git ignores `--no-thin`.
            *("-c", "pack.window=0"),
            *("push", "--porcelain"),
            # Stricter than a plain push, which would bring back a branch just deleted or rewound.
            f"--force-with-lease={ref}:{onto or ''}",
            git.remote.url(fork),
            f"{commit}:{ref}",
        )
    except GitError as error:
        if "rejected]" in error.printed or _DENIED.search(error.said):
            raise RejectedError(_explanation(error)) from None
        raise


def _explanation(error: GitError) -> str:
    remote = [
        line.removeprefix("remote:").strip() for line in error.said.splitlines() if line.startswith("remote:")
    ]
    reasons = re.findall(r"rejected\] \((.*)\)", error.printed)
    return " ".join(filter(None, [*remote, *reasons]))[:1000] or "access was denied"
