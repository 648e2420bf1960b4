"""The applier for a push."""

from activities.errors import FinalError, TransientError
from activities.git.cache import GitCache
from activities.git.command import GitError
from activities.git.commits import Signature
from activities.git.landing import Diverted, Landing
from activities.github.writing import Receipt, Writing
from activities.runtimes.files import AgentFiles
from activities.runtimes.run_folder import LOCAL_HANDLE
from domain.commits import author_of_commits
from domain.effects import Push
from domain.patches import PATCH_BYTES, PATCH_FILE
from domain.text.compose import Fold, Markdown, code_block, code_span, compose

_SHOWN_BYTES = 30_000
_OFFER_BYTES = 42_000
# About a quarter of an hour. git's messages do not tell an outage from a lasting fault.
_TRIES = 20


class Pusher:
    def __init__(self, cache: GitCache, files: AgentFiles, secrets: list[str]) -> None:
        self._cache, self._files, self._secrets = cache, files, secrets

    async def push(self, effect: Push, writing: Writing) -> Receipt:
        patch = await self._files.collect(effect.patch, PATCH_BYTES)
        by = Signature(*author_of_commits(writing.names), effect.target.at)
        remote = await writing.github.remote(renew=writing.is_retry)
        try:
            async with self._cache.open(writing.request.subject.repo_id, remote) as git:
                landing = Landing(git, effect, writing.request, patch, by, self._secrets, writing.is_retry)
                landed = await landing.land()
        except GitError as error:
            message = f"git failed: {code_span(error.said[-500:])}."
            raise (TransientError if writing.attempt < _TRIES else FinalError)(message) from None
        if isinstance(landed, Diverted):
            return Receipt(diverted=_offer(landed, effect, patch.decode(errors="replace")))
        moved = ", on top of commits that arrived meanwhile" if landed.branch_moved else ""
        return Receipt(
            commit=landed.commit,
            remark=f"Pushed {landed.commit} to {code_span(effect.target.branch)}{moved}.",
        )


def _offer(diverted: Diverted, effect: Push, patch: str) -> Markdown:
    on_disk = (
        f"`runs/{effect.patch.removeprefix(LOCAL_HANDLE)}` in the worker's state folder has it for four days."
    )
    at_source = (
        on_disk if effect.patch.startswith(LOCAL_HANDLE) else f"The agent's session has it as `{PATCH_FILE}`."
    )
    fits = len(patch.encode()) <= _SHOWN_BYTES
    return compose(
        f"**The change was not pushed.** {diverted.reason}",
        diverted.offer or at_source,
        Fold("The patch", [code_block(patch.removesuffix("\n"), "diff")] if fits and patch else []),
        limit=_OFFER_BYTES,
    )
