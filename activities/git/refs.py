"""Reads and moves a remote's refs. A push is never forced."""

import re

from activities.git.command import Git, GitError

_MOVED = re.compile(r"\(fetch first\)|non-fast-forward|cannot lock ref|failed to update ref")
_DENIED = re.compile(r"returned error: 40[34]|[Rr]epository .*not found")


class MovedError(Exception):
    """Somebody else pushed first."""


class RejectedError(Exception):
    """GitHub will not take the push. The message is GitHub's."""


async def remote_head(git: Git, ref: str, fork: str | None = None) -> str | None:
    try:
        listed = await git.text("ls-remote", git.remote.url(fork), ref)
    except GitError as error:
        if _DENIED.search(error.said):
            raise RejectedError(_explanation(error)) from None
        raise
    return next((line.split("\t")[0] for line in listed.split("\n") if line.endswith(f"\t{ref}")), None)


async def push(git: Git, commit: str, ref: str, fork: str | None = None) -> None:
    try:
        # Without negotiating, a parent that is no longer any branch's tip would be sent with all its files.
        await git.run(
            "-c",
            "push.negotiate=true",
            "push",
            "--porcelain",
            "--no-thin",
            git.remote.url(fork),
            f"{commit}:{ref}",
        )
    except GitError as error:
        if _MOVED.search(error.printed):
            raise MovedError from None
        if "[remote rejected]" in error.printed or _DENIED.search(error.said):
            raise RejectedError(_explanation(error)) from None
        raise


def _explanation(error: GitError) -> str:
    remote = [
        line.removeprefix("remote:").strip() for line in error.said.splitlines() if line.startswith("remote:")
    ]
    reasons = re.findall(r"\[remote rejected\] \((.*)\)", error.printed)
    return " ".join(filter(None, [*remote, *reasons]))[:1000] or "access was denied"
