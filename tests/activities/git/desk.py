"""The real applier for a push, a repository on the stand-in, and clones in which to make patches."""

import asyncio
import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import mkdtemp
from uuid import uuid4

from pydantic import SecretStr

from activities.git.cache import GitCache
from activities.git.pushing import Pusher
from activities.github.app import GitHubApp
from activities.github.client import RepositoryClient
from activities.github.writing import Board, Writing
from domain.comments import Result, ResultKind
from domain.commits import run_trailer
from domain.effects import Push, ShowResult
from domain.events import Request, Role, Subject, Trigger
from domain.facts import Target
from domain.names import Names
from domain.people import GHOST

LINES = "".join(f"line {number}\n" for number in range(1, 21))
RECEIVE = "git-receive-pack"
SECRET = "our-own-webhook-secret"


async def shell(script, directory):
    process = await asyncio.create_subprocess_exec(
        *("sh", "-ec", script),
        cwd=directory,
        env={
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_NOSYSTEM": "1",
            **{f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
        },
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    printed, said = await process.communicate()
    assert process.returncode == 0, said.decode()
    return printed


@dataclass
class Work:
    """What an agent hands in, with the tree that it saw."""

    parent: str
    patch: bytes
    tree: str = ""

    def __post_init__(self):
        self.delivery = uuid4().hex

    async def collect(self, handle, limit):
        return self.patch


class Desk:
    def __init__(self, github, app, repo, folder):
        self.github, self.app, self.repo, self.folder = github, app, repo, folder
        self.maintainer, self.outsider = (github.person(login, repo) for login in ("maintainer", "outsider"))
        self.cache_folder = folder / "cache"
        self.cached = self.cache_folder / f"{repo.id}.git"
        self.cache = GitCache(self.cache_folder, 10**9)

    @staticmethod
    def app_for(github):
        return GitHubApp(github.api_url, str(github.app_id), SecretStr(github.private_key))

    @classmethod
    async def create(cls, github, app, folder, files=None, **options):
        desk = cls(
            github, app, await github.create_repo(files={"a.txt": LINES, **(files or {})}, **options), folder
        )
        await desk.maintainer.commit("work", {"work.txt": "begun\n"})
        return desk

    @property
    def head(self):
        return self.repo.branch("work")

    async def in_clone(self, commit, script):
        start = f"git init -q; git fetch -q {self.repo.git.path} {commit}; git checkout -q --detach {commit}"
        return await shell(f"{start}\n{script}", mkdtemp(dir=self.folder))

    async def work(self, script="echo done > new.txt", on=None, diff=""):
        parent = on or self.head
        hand_in = f"git add -A; git write-tree; git diff-index --cached --binary --full-index {diff} {parent}"
        tree, _, patch = (await self.in_clone(parent, f"{script}\n{hand_in}")).partition(b"\n")
        return Work(parent, patch, tree.decode())

    def request(self, work):
        subject = Subject(
            installation_id=self.repo.installation.id,
            repo_id=self.repo.id,
            repo=self.repo.full_name,
            number=7,
            is_pull=True,
        )
        return Request(
            subject=subject, delivery=work.delivery, trigger=Trigger.MENTION, sender=GHOST, role=Role.RESPOND
        )

    async def push(self, work, branch="work", *, attempt=1, only=None, **target):
        request = self.request(work)
        effect = Push(
            patch="handle",
            target=Target(commit=work.parent, branch=branch, at=datetime(2025, 1, 1, tzinfo=UTC), **target),
            message=f"Do the work\n\n{run_trailer(request.run_id)}\n",
            only=only,
            otherwise=ShowResult(thread_node_id="", result=Result(kind=ResultKind.ANSWER, text="")),
        )
        github = RepositoryClient(self.app, request.subject)
        writing = Writing(github, request, Names(app_slug="ozflow"), Board(), attempt)
        return await Pusher(self.cache, work, [SECRET, self.github.private_key]).push(effect, writing)

    async def history(self, branch="work", repo=None):
        """What the branch has beyond the default branch, oldest first."""
        return await self.repo.git.log((repo or self.repo).branch(branch), "--not", self.repo.branch("main"))

    async def read(self, path, branch="work"):
        return await self.repo.git.run("cat-file", "blob", f"{self.repo.branch(branch)}:{path}")

    async def follow_offer(self, receipt, on, then):
        """Types the offered commands into a maintainer's clone."""
        commands = re.search(r"```sh\n(.*?)\n```", receipt.diverted, re.DOTALL)[1]
        return (await self.in_clone(on, f"({commands}) >&2\n{then}")).decode().strip()


def files_under(folder):
    return [path for path in Path(folder).rglob("*") if path.is_file()]
