"""The record of one request by the App."""

import re
import time
from dataclasses import dataclass, field
from typing import Literal

from standins.github.graph.documents import GraphRequest
from standins.github.model import Installation, Json, Repo
from standins.github.world import World

API_PREFIX = re.compile(r"^/api(/v3)?(?=/)")
REPO_IN_PATH = re.compile(r"/repos/([^/]+/[^/]+)")
GIT_PATH = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(?:info/refs|git-upload-pack|git-receive-pack)$")
TOKEN_PATH = re.compile(r"/app/installations/(\d+)")
CREATING_PATH = re.compile(r"/(issues|comments|pulls|reviews|replies)$")


@dataclass
class Call:
    """The status is 0 until the request has been answered."""

    method: str
    path: str
    kind: Literal["rest", "graphql", "git"]
    repo: Repo | None = None
    status: int = 0
    operation: str | None = None
    document: str | None = field(default=None, repr=False)
    variables: Json = field(default_factory=dict, repr=False)
    creates_content: bool = False
    started: float = field(default_factory=time.monotonic)


def describe_call(
    world: World, method: str, full_path: str, body: bytes, installation: Installation | None
) -> Call:
    path = API_PREFIX.sub("", full_path)
    if path == full_path:
        call = Call(method, path, "git", _named_repo(world, GIT_PATH, path))
    elif path == "/graphql":
        call = Call(method, path, "graphql")
        if request := GraphRequest.read(body):
            call.repo, call.creates_content = request.subject(world), request.creates_content
            call.operation, call.document, call.variables = (
                request.operation,
                request.query,
                request.variables,
            )
    else:
        call = Call(method, path, "rest", _named_repo(world, REPO_IN_PATH, path))
        call.creates_content = method == "POST" and CREATING_PATH.search(path) is not None
        if minting := TOKEN_PATH.match(path):
            installation = world.find_installation(int(minting[1]))
    if call.repo is None and installation and len(installation.repos) == 1:
        call.repo = installation.repos[0]
    return call


def _named_repo(world: World, pattern: re.Pattern[str], path: str) -> Repo | None:
    named = pattern.match(path)
    return world.find_repo(named[1]) if named else None
