"""Reads a pull request's diff."""

import asyncio

from activities.github.client import RepositoryClient
from activities.github.replies import RefusedError
from domain.diffs import ChangedFile, Changes, fill_patches
from domain.facts import Facts

# Past either limit GitHub refuses to give a pull request as one diff.
_WHOLE_DIFF_FILES = 300
_WHOLE_DIFF_LINES = 20_000


async def read_changes(github: RepositoryClient, facts: Facts) -> Changes:
    path = f"/pulls/{facts.thread.number}"
    files = [ChangedFile.model_validate(file) for file in await github.pages(f"{path}/files")]
    is_generated = facts.files.generated_test()
    fits = len(files) <= _WHOLE_DIFF_FILES and sum(file.changes for file in files) <= _WHOLE_DIFF_LINES
    if fits and any(file.lacks_patch and not is_generated(file.filename) for file in files):
        try:
            whole = await github.request("GET", path, headers={"Accept": "application/vnd.github.diff"})
            files = fill_patches(files, whole.text)
        except RefusedError as refusal:
            if refusal.status not in (406, 422):
                raise
    return await asyncio.to_thread(Changes.select, files, facts.pull.changed_files, is_generated)
