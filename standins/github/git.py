"""A bare repository on disk. Anything keyed by an object id never changes, so it is cached."""

import asyncio
import os
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from standins.github.diffs import Diff, parse_diff

ZERO_SHA = "0" * 40
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
Files = Mapping[str, str | bytes | None]

CONFIG = """\
[core]
bare = true
repositoryformatversion = 0
fsync = none
[gc]
auto = 0
[fastimport]
unpackLimit = 0
[uploadpack]
allowFilter = true
allowAnySHA1InWant = true
"""
LOG_FORMAT = "%x00%x01" + "%x00".join(["%H", "%T", "%P", "%an", "%ae", "%at", "%cn", "%ce", "%ct", "%B"])


class GitError(Exception):
    pass


@dataclass(frozen=True)
class Signature:
    name: str
    email: str
    seconds: int = field(default_factory=lambda: int(time.time()))


@dataclass(frozen=True)
class Commit:
    sha: str
    tree: str
    parents: list[str]
    author: Signature
    committer: Signature
    message: str
    changes: dict[str, str]


@dataclass(frozen=True)
class TreeEntry:
    path: str
    mode: str
    type: str
    oid: str
    size: int

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass
class _Cache:
    trees: dict[str, dict[str, TreeEntry]] = field(default_factory=dict)
    blobs: dict[str, bytes] = field(default_factory=dict)
    diffs: dict[tuple[str, str], Diff] = field(default_factory=dict)


class GitStore:
    def __init__(self, path: Path, default_branch: str, parent: "GitStore | None" = None) -> None:
        """A fork shares its parent's objects, as on GitHub, and so its cache and its lock."""
        self.path = path
        self.refs: dict[str, str] = {}
        self.lock: asyncio.Lock = parent.lock if parent else asyncio.Lock()
        # Commits made through the API that GitHub would not have signed.
        self.unsigned: set[str] = parent.unsigned if parent else set()
        self._cache: _Cache = parent._cache if parent else _Cache()
        (path / "refs").mkdir(parents=True)
        (path / "HEAD").write_text(f"ref: refs/heads/{default_branch}\n")
        (path / "config").write_text(CONFIG)
        if parent:
            (path / "objects").symlink_to(parent.path / "objects")
        else:
            (path / "objects" / "pack").mkdir(parents=True)

    async def run(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        if any("\0" in text for text in (*arguments, *(env or {}).values())):
            raise GitError("an argument holds a NUL byte")
        process = await asyncio.create_subprocess_exec(
            "git",
            *arguments,
            stdin=asyncio.subprocess.PIPE if stdin else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            cwd=self.path,
            env={
                "PATH": os.environ.get("PATH", os.defpath),
                "GIT_DIR": str(self.path),
                "GIT_CONFIG_NOSYSTEM": "1",
                "GIT_CONFIG_GLOBAL": os.devnull,
                **(env or {}),
            },
        )
        output, complaint = await process.communicate(stdin or None)
        if process.returncode:
            raise GitError(complaint.decode(errors="replace").strip())
        return output

    async def _line(self, *arguments: str, env: Mapping[str, str] | None = None) -> str | None:
        try:
            return (await self.run(*arguments, env=env)).decode().partition("\n")[0]
        except GitError:
            return None

    async def set_refs(self, refs: Mapping[str, str]) -> None:
        """The zero SHA deletes a ref."""
        commands = "".join(f"update {ref}\0{sha}\0\0" for ref, sha in refs.items())
        await self.run("update-ref", "-z", "--stdin", stdin=commands.encode())
        self.refs = {ref: sha for ref, sha in {**self.refs, **refs}.items() if sha != ZERO_SHA}

    async def find_commit(self, revision: str) -> str | None:
        for ref in (f"refs/heads/{revision}", f"refs/{revision}", revision):
            if ref in self.refs and not ref.startswith("refs/tags/"):
                return self.refs[ref]
        if revision in self._cache.trees or revision in self.refs.values():
            return revision
        return await self.find_object(revision, "commit")

    async def find_object(self, revision: str, kind: str) -> str | None:
        """A tag stands for its commit, and a commit for its tree."""
        if revision.startswith("^"):
            return None
        return await self._line("rev-parse", "--verify", "--end-of-options", f"{revision}^{{{kind}}}")

    async def has_object(self, oid: str, kind: str) -> bool:
        return await self.find_object(oid, kind) == oid

    async def commit(self, sha: str) -> Commit:
        return (await self.log("-1", sha))[0]

    async def merge_base(self, one: str, other: str) -> str | None:
        return await self._line("merge-base", one, other)

    async def tree(self, commit: str) -> dict[str, TreeEntry]:
        """Every file and folder of a commit, by path."""
        if commit not in self._cache.trees:
            self._cache.trees[commit] = await self.read_tree(commit)
        return self._cache.trees[commit]

    async def read_tree(self, oid: str) -> dict[str, TreeEntry]:
        """Not cached, because `find_commit` takes every key of that cache for a commit."""
        listing = await self.run("ls-tree", "-r", "-t", "-l", "-z", oid)
        entries = {}
        for record in listing.decode(errors="replace").split("\0")[:-1]:
            details, _, path = record.partition("\t")
            mode, kind, child, size = details.split()
            entries[path] = TreeEntry(path, mode, kind, child, int(size) if size.isdigit() else 0)
        return entries

    async def folder(self, commit: str, path: str) -> list[TreeEntry]:
        entries = (await self.tree(commit)).values()
        return [entry for entry in entries if entry.path.rpartition("/")[0] == path]

    async def blob(self, oid: str) -> bytes:
        if oid not in self._cache.blobs:
            self._cache.blobs[oid] = await self.run("cat-file", "blob", oid)
        return self._cache.blobs[oid]

    async def diff(self, old: str, new: str) -> Diff:
        if (old, new) not in self._cache.diffs:
            output = await self.run("diff-tree", "-r", "-z", "-M", "--raw", "-p", old, new)
            self._cache.diffs[old, new] = parse_diff(output)
        return self._cache.diffs[old, new]

    async def patches(self, head: str, *excluded: str) -> bytes:
        """One mail for each commit."""
        revisions = [head, *(f"^{sha}" for sha in excluded)]
        return await self.run("format-patch", "--stdout", "--no-signature", "--root", *revisions, "--")

    async def log(self, *revisions: str, path: str = "") -> list[Commit]:
        """Oldest first."""
        output = await self.run(
            "log",
            "-z",
            "--reverse",
            "--name-status",
            "--no-renames",
            f"--format={LOG_FORMAT}",
            *revisions,
            "--",
            *([f":(literal){path}"] if path else []),
        )
        return [_parse_commit(record) for record in output.decode(errors="replace").split("\0\x01")[1:]]

    async def write_commit(self, parent: str | None, files: Files, message: str, author: Signature) -> str:
        """Store a commit that no ref points to yet. None deletes a file."""
        existing = await self.tree(parent) if parent else {}
        stream = [
            b"commit refs/scratch\nmark :1\n",
            f"committer {author.name} <{author.email}> {author.seconds} +0000\n".encode(),
            _data(message),
            f"from {parent}\n".encode() if parent else b"",
        ]
        for path, content in files.items():
            quoted = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
            if content is None:
                stream.append(f'D "{quoted}"\n'.encode())
            else:
                mode = "100755" if path in existing and existing[path].mode == "100755" else "100644"
                stream += [f'M {mode} inline "{quoted}"\n'.encode(), _data(content)]
        stream.append(b"\nget-mark :1\nreset refs/scratch\n")
        return (await self.run("fast-import", "--quiet", stdin=b"".join(stream))).decode().strip()

    async def write_merge(
        self, base: str, head: str, parents: Sequence[str], message: str, author: Signature
    ) -> str | None:
        """None means that the two conflict."""
        tree = await self._line("merge-tree", "--write-tree", base, head)
        if tree is None:
            return None
        return await self.commit_tree(tree, parents, f"{message}\n", author, author)

    async def commit_tree(
        self, tree: str, parents: Sequence[str], message: str, author: Signature, committer: Signature
    ) -> str:
        identity = {
            f"GIT_{role}_{key}": value
            for role, who in (("AUTHOR", author), ("COMMITTER", committer))
            for key, value in (("NAME", who.name), ("EMAIL", who.email), ("DATE", f"@{who.seconds} +0000"))
        }
        options = [word for parent in parents for word in ("-p", parent)]
        sha = await self.run("commit-tree", *options, tree, stdin=message.encode(), env=identity)
        return sha.decode().strip()

    async def write_blob(self, content: bytes) -> str:
        return (await self.run("hash-object", "-w", "--stdin", stdin=content)).decode().strip()

    async def write_tree(self, base: str, changes: Mapping[str, tuple[str, str] | None]) -> str:
        """Each change is a file's mode and object id. None deletes the file."""
        records = "".join(f"{' '.join(new or ('0', ZERO_SHA))}\t{path}\0" for path, new in changes.items())
        with tempfile.TemporaryDirectory(dir=self.path) as folder:
            env = {"GIT_INDEX_FILE": f"{folder}/index"}
            await self.run("read-tree", base, env=env)
            await self.run("update-index", "-z", "--index-info", stdin=records.encode(), env=env)
            return (await self.run("write-tree", env=env)).decode().strip()


def _data(content: str | bytes) -> bytes:
    encoded = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s\n" % (len(encoded), encoded)


def _parse_commit(record: str) -> Commit:
    sha, tree, parents, *rest = record.split("\0")
    author, committer = (Signature(name, email, int(when)) for name, email, when in (rest[:3], rest[3:6]))
    changes = {path: status.strip() for status, path in zip(rest[7::2], rest[8::2], strict=False)}
    return Commit(sha, tree, parents.split(), author, committer, rest[6].rstrip("\n"), changes)
