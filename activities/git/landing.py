"""Lands an agent's patch on its branch. Where it cannot, the work is kept and offered another way."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from activities.errors import FinalError
from activities.git import commits, refs
from activities.git.command import Git, GitError
from activities.git.commits import PatchError, Signature
from activities.git.refs import RejectedError
from domain.commits import run_trailer
from domain.effects import Push
from domain.events import Request
from domain.patches import PATCH_FILE, forbidden_paths, holds_secret, path_rule
from domain.text.compose import code_block, code_span

_RACES = 5
# How far back a retry looks for the commit of its own earlier attempt.
_HISTORY = 100


@dataclass(frozen=True)
class Landed:
    commit: str
    branch_moved: bool = False


@dataclass(frozen=True)
class Diverted:
    reason: str
    offer: str = ""


_NO_CHANGE = Diverted("The patch changes nothing.")


class _CannotLandError(Exception):
    pass


@dataclass(frozen=True)
class Landing:
    git: Git
    effect: Push
    request: Request
    patch: bytes
    by: Signature
    secrets: Sequence[str] = ()
    is_retry: bool = False

    async def land(self) -> Landed | Diverted:
        parent = self.effect.target.commit
        if not self.patch.strip():
            return _NO_CHANGE
        self._refuse_secrets(self.patch)
        try:
            await commits.fetch(self.git, parent)
        except GitError as error:
            if "not our ref" not in error.said:
                raise
            return await self._keep_patch(f"GitHub no longer has {parent}, on which the agent worked.")
        try:
            tree = await commits.apply_patch(self.git, parent, self.patch)
        except PatchError as error:
            return await self._keep_patch(
                f"The patch does not apply to {parent}: {code_span(str(error)[:300])}."
            )
        modes = await commits.changed_modes(self.git, parent, tree)
        if not modes:
            return _NO_CHANGE
        # The patch's text hides what is in a binary file.
        self._refuse_secrets(await commits.changed_content(self.git, parent, tree))
        if forbidden := forbidden_paths(modes, self.effect.only):
            listed = ", ".join(map(code_span, forbidden[:10]))
            return await self._keep_patch(f"{path_rule(self.effect.only)} It touches {listed}.")

        commit = await commits.commit_tree(self.git, tree, parent, self.effect.message, self.by)
        if self.effect.target.obstacle:
            return await self._keep_commit(commit, self.effect.target.obstacle)
        try:
            return await self._push_to_branch(commit)
        except _CannotLandError as obstacle:
            return await self._keep_commit(commit, str(obstacle))
        except RejectedError as rejection:
            return await self._keep_commit(commit, _explained(rejection))

    def _refuse_secrets(self, content: bytes) -> None:
        if holds_secret(content.decode(errors="replace"), self.secrets):
            raise FinalError("The agent's change holds one of this bot's own secrets, so it was not pushed.")

    async def _push_to_branch(self, commit: str) -> Landed | Diverted:
        target = self.effect.target
        branch = code_span(target.branch)
        head = await refs.branch_head(self.git, target.branch, target.fork)
        for _ in range(_RACES):
            if head is None and not target.is_new:
                raise _CannotLandError(f"The branch {branch} has been deleted.")
            if head == commit:
                return Landed(commit)
            ours: str | None = commit
            if head not in (None, target.commit):
                if earlier := await self._earlier_attempt(head):
                    return Landed(earlier, branch_moved=earlier != commit)
                ours = await self._reapplied(commit, head)
            if ours is None:
                return Diverted(f"{branch} moved during the run, and already has this change.")
            try:
                await refs.push(self.git, ours, f"refs/heads/{target.branch}", target.fork, onto=head)
            except RejectedError:
                # The words for a lost race are also those for a name that cannot be had, so look again.
                expected, head = head, await refs.branch_head(self.git, target.branch, target.fork)
                if head == expected:
                    raise
            else:
                return Landed(ours, branch_moved=ours != commit)
        raise _CannotLandError(f"The branch {branch} kept moving.")

    async def _earlier_attempt(self, head: str) -> str | None:
        """Only on a retry, since anybody can write our trailer into a commit of their own."""
        if not self.is_retry:
            return None
        await commits.fetch(self.git, head, _HISTORY)
        return await commits.commit_with_line(self.git, head, run_trailer(self.request.run_id))

    async def _reapplied(self, commit: str, head: str) -> str | None:
        """`None` if there is nothing left to change."""
        patch = await commits.patch_between(self.git, self.effect.target.commit, commit)
        await commits.fetch(self.git, head)
        try:
            tree = await commits.apply_patch(self.git, head, patch, three_way=True)
        except PatchError:
            raise _CannotLandError(
                f"{code_span(self.effect.target.branch)} moved during the run, "
                "and the change conflicts with the new commits."
            ) from None
        if not await commits.changed_modes(self.git, head, tree):
            return None
        return await commits.commit_tree(self.git, tree, head, self.effect.message, self.by)

    async def _keep_commit(self, commit: str, reason: str) -> Diverted:
        branch, ref = f"oz-agent/{self._name}", f"refs/ozflow/{self._name}"
        # On a branch of this repository, a fork's code would run in CI with the repository's secrets.
        if not self.effect.target.fork and await self._keep(commit, f"refs/heads/{branch}"):
            place, ref = f"on the branch {code_span(branch)}", f"refs/heads/{branch}"
        elif await self._keep(commit, ref):
            place = "in this repository"
        else:
            return Diverted(reason)
        commands = self._commands(ref, f"git cherry-pick {commit}")
        return Diverted(reason, f"The commit is {place}. To take it:\n\n{commands}")

    async def _keep_patch(self, reason: str) -> Diverted:
        """As a file, which is harmless whatever the patch would do."""
        tree = await commits.tree_of_file(self.git, PATCH_FILE, self.patch)
        commit = await commits.commit_tree(
            self.git, tree, None, "Keep a patch that was not applied\n", self.by
        )
        if not await self._keep(commit, ref := f"refs/ozflow/{self._name}"):
            return Diverted(reason)
        commands = self._commands(ref, f"git show FETCH_HEAD:{PATCH_FILE} > {PATCH_FILE}")
        return Diverted(reason, f"To get the patch:\n\n{commands}")

    async def _keep(self, commit: str, ref: str) -> bool:
        try:
            await refs.push(self.git, commit, ref)
        except RejectedError:
            return False
        return True

    def _commands(self, ref: str, then: str) -> str:
        return code_block(f"git fetch {self.git.remote.url()} {ref}\n{then}", "sh")

    @property
    def _name(self) -> str:
        subject = self.request.subject
        unique = sha256(self.request.run_id.encode()).hexdigest()[:7]
        # Not `implement-issue-N-...`, which would pass for the issue's own branch.
        return f"{self.request.role}-{'pr' if subject.is_pull else 'for'}-{subject.number}-{unique}"


def _explained(rejection: RejectedError) -> str:
    unsigned = " ozflow cannot sign commits; let the App bypass that rule for its branches."
    return f"GitHub refused the push: {code_span(str(rejection))}." + (
        unsigned if re.search("verified signature|signed commit", str(rejection)) else ""
    )
