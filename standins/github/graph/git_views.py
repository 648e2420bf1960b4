"""Refs, commits, trees and blobs as GraphQL objects."""

from functools import partial

from standins.github.git import TreeEntry
from standins.github.model import Json, Repo, timestamp

MAX_TEXT_BYTES = 512_000
BINARY_PROBE_BYTES = 8000


def commit_view(repo: Repo, sha: str) -> Json:
    async def committed_date() -> str:
        return timestamp((await repo.git.log("-1", sha))[0].committer.seconds)

    return {"__typename": "Commit", "oid": sha, "committedDate": committed_date}


def ref_view(repo: Repo, name: str) -> Json | None:
    for ref in (name, f"refs/heads/{name}", f"refs/tags/{name}"):
        if sha := repo.git.refs.get(ref):
            _, kind, short = ref.split("/", 2)
            return {"name": short, "prefix": f"refs/{kind}/", "target": commit_view(repo, sha)}
    return None


async def object_view(repo: Repo, expression: str) -> Json | None:
    revision, names_path, path = expression.partition(":")
    commit = await repo.git.find_commit(repo.default_branch if revision == "HEAD" else revision)
    if commit is None:
        return None
    if not names_path:
        return commit_view(repo, commit)
    if not path:
        return _tree_view(repo, commit, "", (await repo.git.log("-1", commit))[0].tree)
    entry = (await repo.git.tree(commit)).get(path.removesuffix("/"))
    return _entry_object(repo, commit, entry) if entry else None


def _entry_object(repo: Repo, commit: str, entry: TreeEntry) -> Json | None:
    if entry.type == "tree":
        return _tree_view(repo, commit, entry.path, entry.oid)
    return _blob_view(repo, entry) if entry.type == "blob" else None


def _tree_view(repo: Repo, commit: str, path: str, oid: str) -> Json:
    async def entries() -> list[Json]:
        return [
            {
                "name": entry.name,
                "path": entry.path,
                "type": entry.type,
                "mode": int(entry.mode, 8),
                "oid": entry.oid,
                "size": entry.size,
                "object": partial(_entry_object, repo, commit, entry),
            }
            for entry in await repo.git.folder(commit, path)
        ]

    return {"__typename": "Tree", "oid": oid, "entries": entries}


def _blob_view(repo: Repo, entry: TreeEntry) -> Json:
    async def is_binary() -> bool:
        return b"\0" in (await repo.git.blob(entry.oid))[:BINARY_PROBE_BYTES]

    async def text() -> str | None:
        content = await repo.git.blob(entry.oid)
        return None if await is_binary() else content[:MAX_TEXT_BYTES].decode(errors="replace")

    return {
        "__typename": "Blob",
        "oid": entry.oid,
        "byteSize": entry.size,
        "isTruncated": entry.size > MAX_TEXT_BYTES,
        "isBinary": is_binary,
        "text": text,
    }
