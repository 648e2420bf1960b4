"""Builds a tree from the entries that the Git Data API takes."""

import re
from typing import Literal

from pydantic import BaseModel

from standins.github.errors import GitHubError
from standins.github.git import EMPTY_TREE, GitError, GitStore

KINDS = {"100644": "blob", "100755": "blob", "120000": "blob", "040000": "tree", "160000": "commit"}

Changes = dict[str, tuple[str, str] | None]


class NewEntry(BaseModel, strict=True):
    """A `sha` that is null, rather than absent, deletes the path."""

    path: str
    mode: Literal["100644", "100755", "120000", "040000", "160000"]
    type: Literal["blob", "tree", "commit"] | None = None
    sha: str | None = None
    content: str | None = None


def check_path(path: str, field: str = "path") -> None:
    if "\0" in path or {"", ".", "..", ".git"} & set(path.lower().split("/")):
        raise GitHubError(422, f"{field} contains a malformed path component")


async def build_tree(git: GitStore, base_tree: str | None, entries: list[NewEntry]) -> str:
    base = await git.find_object(base_tree, "tree") if base_tree else EMPTY_TREE
    if base is None:
        raise GitHubError(422, "base_tree is not a valid tree oid")
    if not entries:
        raise GitHubError(422, "Invalid tree info")
    existing = [entry.path for entry in (await git.read_tree(base)).values() if entry.type != "tree"]
    changes: Changes = {}
    for entry in entries:
        check_path(entry.path, "tree.path")
        replaced = [path for path in (*existing, *changes) if f"{path}/".startswith(f"{entry.path}/")]
        added = await _files_of(git, entry)
        if added is None and not replaced:
            raise GitHubError(422, "GitRPC::BadObjectState")
        changes |= dict.fromkeys(replaced) | (added or {})
    try:
        return await git.write_tree(base, changes)
    except GitError:
        raise GitHubError(422, "GitRPC::BadObjectState") from None


async def _files_of(git: GitStore, entry: NewEntry) -> Changes | None:
    """None for a deletion."""
    kind = KINDS[entry.mode]
    if entry.type not in (None, kind) or (entry.content is not None and kind != "blob"):
        raise GitHubError(422, "Must supply a valid tree.mode")
    if entry.content is not None and entry.sha is None:
        return {entry.path: (entry.mode, await git.write_blob(entry.content.encode()))}
    if entry.content is not None or "sha" not in entry.model_fields_set:
        raise GitHubError(422, "Must supply either tree.sha or tree.content, and not both")
    if entry.sha is None:
        return None
    # A submodule's commit is in another repository, so only its form can be checked.
    valid = (
        re.fullmatch("[0-9a-f]{40}", entry.sha) if kind == "commit" else await git.has_object(entry.sha, kind)
    )
    if not valid:
        raise GitHubError(422, f"tree.sha {entry.sha} is not a valid {kind}")
    if kind != "tree":
        return {entry.path: (entry.mode, entry.sha)}
    children = (await git.read_tree(entry.sha)).values()
    return {
        f"{entry.path}/{child.path}": (child.mode, child.oid) for child in children if child.type != "tree"
    }
