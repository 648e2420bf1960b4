"""What a push costs on a large repository: seconds, and bytes on the wire in each direction."""

import asyncio
import json
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from pydantic import SecretStr

from activities.git.cache import GitCache
from activities.git.command import Remote
from activities.git.commits import Signature
from activities.git.landing import Landed, Landing
from domain.comments import Result, ResultKind
from domain.commits import run_trailer
from domain.effects import Push, ShowResult
from domain.events import Request, Role, Subject, Trigger
from domain.facts import Target
from domain.people import GHOST
from domain.text.compose import compose
from standins.github.git import Files
from standins.github.model import Repo
from standins.github.service import GitHubService
from standins.serving import LOOPBACK

_FILES_A_FOLDER = 50


@dataclass
class _Meter:
    site: str = ""
    sent: int = 0
    received: int = 0


@asynccontextmanager
async def _metered(site: str) -> AsyncIterator[_Meter]:
    """A relay to the stand-in that counts what passes."""
    meter = _Meter()

    async def copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter, counter: str) -> None:
        with suppress(ConnectionError):
            while chunk := await source.read(1 << 16):
                setattr(meter, counter, getattr(meter, counter) + len(chunk))
                sink.write(chunk)
                await sink.drain()
        sink.close()

    async def relay(from_git: asyncio.StreamReader, to_git: asyncio.StreamWriter) -> None:
        from_site, to_site = await asyncio.open_connection(LOOPBACK, urlsplit(site).port)
        await asyncio.gather(copy(from_git, to_site, "sent"), copy(from_site, to_git, "received"))

    async with await asyncio.start_server(relay, LOOPBACK, 0) as server:
        meter.site = f"http://{LOOPBACK}:{server.sockets[0].getsockname()[1]}"
        yield meter


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*"))


def _path(index: int) -> str:
    folder = index // _FILES_A_FOLDER
    return f"src/part{folder // _FILES_A_FOLDER}/module{folder}/file{index}.py"


@dataclass
class _Bench:
    github: GitHubService
    repo: Repo
    cache: GitCache
    meter: _Meter

    async def commit(self, parent: str, files: Files, branch: str | None = None) -> str:
        by = self.github.user("maintainer").signature()
        commit = await self.repo.git.write_commit(parent, files, "Change files", by)
        if branch:
            await self.repo.git.set_refs({f"refs/heads/{branch}": commit})
        return commit

    async def push(self, parent: str, branch: str, files: Files) -> dict[str, float]:
        changed = await self.commit(parent, files)
        patch = await self.repo.git.run("diff-tree", "-p", "--binary", "--full-index", parent, changed)
        subject = Subject(installation_id=0, repo_id=self.repo.id, repo="", number=1, is_pull=True)
        request = Request(
            subject=subject, delivery=changed, trigger=Trigger.MENTION, sender=GHOST, role=Role.RESPOND
        )
        now = datetime.now(UTC)
        effect = Push(
            patch="",
            target=Target(commit=parent, branch=branch, at=now, is_new=self.repo.branch(branch) is None),
            message=f"Change files\n\n{run_trailer(request.run_id)}\n",
            otherwise=ShowResult(thread_node_id="", result=Result(kind=ResultKind.ANSWER, text=compose())),
        )
        remote = Remote(self.meter.site, self.repo.full_name, SecretStr(self.github.as_app(self.repo).token))
        self.meter.sent = self.meter.received = 0
        began = time.perf_counter()
        async with self.cache.open(self.repo.id, remote) as git:
            landed = await Landing(git, effect, request, patch, Signature("ozflow", "a@b.test", now)).land()
        seconds = round(time.perf_counter() - began, 2)
        if not isinstance(landed, Landed):
            raise RuntimeError(landed.reason)
        return {"seconds": seconds, "bytes_sent": self.meter.sent, "bytes_received": self.meter.received}

    def head(self, branch: str) -> str:
        return self.repo.git.refs[f"refs/heads/{branch}"]


async def measure(files: int = 100_000, large_patch_bytes: int = 5_000_000) -> dict[str, object]:
    """The seconds include the stand-in's own work, on the same machine."""
    noise = random.Random(0)
    content = {_path(index): f"VALUE = '{noise.randbytes(100).hex()}'\n" for index in range(files)}
    with TemporaryDirectory(prefix="ozflow-bench-") as folder:
        async with GitHubService.start(Path(folder)) as github, _metered(github.base_url) as meter:
            repo = await github.create_repo(files=content, seeded=False)
            bench = _Bench(github, repo, GitCache(Path(folder, "cache"), 2_000_000_000), meter)
            figures: dict[str, object] = {
                "files": files,
                "repository_bytes": _size(repo.git.path / "objects"),
            }
            start = bench.head("main")
            figures["first_push"] = await bench.push(start, "one", {_path(0): "VALUE = 1\n"})
            figures["later_push"] = await bench.push(bench.head("one"), "one", {_path(1): "VALUE = 2\n"})

            recorded = await bench.commit(start, {_path(files // 2): "VALUE = 3\n"}, "main")
            await bench.commit(recorded, {_path(files - 1): "VALUE = 4\n"}, "main")
            figures["default_branch_moved"] = await bench.push(recorded, "two", {_path(2): "VALUE = 5\n"})

            recorded = bench.head("two")
            await bench.commit(recorded, {_path(files // 3): "VALUE = 6\n"}, "two")
            figures["own_branch_moved"] = await bench.push(recorded, "two", {_path(3): "VALUE = 7\n"})

            large = {"data.txt": f"{noise.randbytes(large_patch_bytes // 2).hex(chr(10), 40)}\n"}
            figures["large_patch"] = await bench.push(bench.head("two"), "two", large)
            figures["cache_bytes"] = _size(Path(folder, "cache"))
            return figures


if __name__ == "__main__":
    print(json.dumps(asyncio.run(measure()), indent=2))  # noqa: T201
