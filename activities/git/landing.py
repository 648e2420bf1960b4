"""Lands an agent's patch on its branch. Where it cannot, the work is kept and offered another way."""

import re
from dataclasses import dataclass
from hashlib import sha256

from activities.git import commits, refs
from activities.git.command import Git
from activities.git.commits import PatchError, Signature
from activities.git.refs import MovedError, RejectedError
from domain.commits import run_trailer
from domain.effects import Push
from domain.events import Request
from domain.patches import PATCH_FILE, forbidden_paths, path_rule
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


class _CannotLandError(Exception):
    pass


@dataclass(frozen=True)
class Landing:
    git: Git
    effect: Push
    request: Request
    patch: bytes
    by: Signature

    async def land(self) -> Landed | Diverted:
        parent = self.effect.target.commit
        await commits.fetch(self.git, parent)
        try:
            tree = await commits.apply_patch(self.git, parent, self.patch)
        except PatchError as error:
            return await self._keep_patch(
                f"The patch does not apply to {parent}: {code_span(str(error)[:300])}."
            )
        modes = await commits.changed_modes(self.git, parent, tree)
        if not modes:
            return Diverted("The patch changes nothing.")
        if forbidden := forbidden_paths(modes, self.effect.only):
            listed = ", ".join(map(code_span, forbidden[:10]))
            return await self._keep_patch(f"{path_rule(self.effect.only)} It touches {listed}.")

        commit = await commits.commit_tree(self.git, tree, parent, self.effect.message, self.by)
        try:
            return await self._push_to_branch(commit)
        except _CannotLandError as obstacle:
            return await self._keep_commit(commit, str(obstacle))
        except RejectedError as rejection:
            return await self._keep_commit(commit, _explained(rejection))

    async def _push_to_branch(self, commit: str) -> Landed:
        target = self.effect.target
        if target.obstacle:
            raise _CannotLandError(target.obstacle)
        ref = f"refs/heads/{target.branch}"
        for _ in range(_RACES):
            head, ours = await refs.remote_head(self.git, ref, target.fork), commit
            if head == commit:
                return Landed(commit)
            if head is None and not target.is_new:
                raise _CannotLandError(f"The branch {code_span(target.branch)} has been deleted.")
            if head not in (None, target.commit):
                await commits.fetch(self.git, head, _HISTORY)
                if earlier := await commits.commit_with_line(
                    self.git, head, run_trailer(self.request.run_id)
                ):
                    return Landed(earlier)
                ours = await self._reapplied(commit, head)
            try:
                await refs.push(self.git, ours, ref, target.fork)
            except MovedError:
                continue
            return Landed(ours, branch_moved=ours != commit)
        raise _CannotLandError(f"The branch {code_span(target.branch)} kept moving.")

    async def _reapplied(self, commit: str, head: str) -> str:
        patch = await commits.patch_between(self.git, self.effect.target.commit, commit)
        moved = f"{code_span(self.effect.target.branch)} moved during the run, and"
        try:
            tree = await commits.apply_patch(self.git, head, patch, three_way=True)
        except PatchError:
            raise _CannotLandError(f"{moved} the change conflicts with the new commits.") from None
        if not await commits.changed_modes(self.git, head, tree):
            raise _CannotLandError(f"{moved} already has this change.")
        return await commits.commit_tree(self.git, tree, head, self.effect.message, self.by)

    async def _keep_commit(self, commit: str, reason: str) -> Diverted:
        # On a branch of this repository, a fork's code would run in CI with the repository's secrets.
        ref = f"refs/ozflow/{self._name}" if self.effect.target.fork else f"refs/heads/oz-agent/{self._name}"
        if not await self._keep(commit, ref):
            return Diverted(reason)
        branch = ref.removeprefix("refs/heads/")
        place = f"on the branch {code_span(branch)}" if branch != ref else "in this repository"
        return Diverted(
            reason,
            f"The commit is {place}. To take it:\n\n{self._commands(ref, f'git cherry-pick {commit}')}",
        )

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
        except (MovedError, RejectedError):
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
        unsigned if re.search("verified signature|signed", str(rejection)) else ""
    )
