"""Git over HTTP. Fetches go to git itself; pushes are received here, to be refused in GitHub's words."""

import gzip
from dataclasses import dataclass

from fastapi import APIRouter, HTTPException
from starlette.responses import Response

from standins.github.access import Actor
from standins.github.actions import push_rules
from standins.github.actions.branches import move_ref
from standins.github.actions.push_rules import PushRefusedError
from standins.github.errors import GitHubError
from standins.github.git import ZERO_SHA, GitError
from standins.github.model import Repo
from standins.github.rest.context import Visit, Visiting
from standins.github.world import World

router = APIRouter(prefix="/{owner}/{repo}")

FLUSH = b"0000"
PUSH_CAPABILITIES = "report-status delete-refs side-band-64k quiet ofs-delta object-format=sha1"
MAX_BAND_BYTES = 65_000


class GitTransportError(HTTPException):
    """Git shows a plain-text reply to its user as "remote:" lines."""


@dataclass(frozen=True)
class RefUpdate:
    before: str
    after: str
    ref: str


def _packet(data: bytes) -> bytes:
    return b"%04x%s" % (len(data) + 4, data)


def _band(channel: bytes, data: bytes) -> bytes:
    return b"".join(
        _packet(channel + data[at : at + MAX_BAND_BYTES]) for at in range(0, len(data), MAX_BAND_BYTES)
    )


def _challenge() -> GitTransportError:
    return GitTransportError(401, "Invalid username or token.", {"www-authenticate": 'Basic realm="GitHub"'})


def _actor(visit: Visit) -> Actor:
    try:
        return visit.actor
    except GitHubError:
        raise _challenge() from None


def _readable_repo(visit: Visit) -> Repo:
    repo = visit.world.find_repo("{owner}/{repo}".format_map(visit.request.path_params).removesuffix(".git"))
    if repo and not repo.private and not visit.authorization:
        return repo
    actor = _actor(visit)
    if repo is None or not actor.can_see(repo):
        raise GitTransportError(404, "Repository not found.")
    if repo.private and actor.installation and not actor.is_granted("contents", "read"):
        raise GitTransportError(403, "Write access to repository not granted.")
    return repo


def _pushable_repo(visit: Visit) -> Repo:
    actor, repo = _actor(visit), _readable_repo(visit)
    if repo.archived:
        raise GitTransportError(403, "This repository was archived so it is read-only.")
    if not actor.can_write(repo, "contents", "write") and not push_rules.branches_open_to(actor, repo):
        raise GitTransportError(403, f"Permission to {repo.full_name}.git denied to {actor.user.login}.")
    return repo


async def _body(visit: Visit) -> bytes:
    body = await visit.request.body()
    return gzip.decompress(body) if visit.request.headers.get("content-encoding") == "gzip" else body


async def _upload_pack(visit: Visit, *options: str, request: bytes = b"") -> bytes:
    protocol = {"GIT_PROTOCOL": visit.request.headers.get("git-protocol", "")}
    git = _readable_repo(visit).git
    try:
        return await git.run("upload-pack", "--stateless-rpc", *options, ".", stdin=request, env=protocol)
    except GitError as error:
        return _packet(f"ERR {str(error).removeprefix('fatal: git ')}".encode())


@router.get("/info/refs")
async def advertise(visit: Visiting, service: str) -> Response:
    if service == "git-upload-pack":
        refs = await _upload_pack(visit, "--advertise-refs")
    elif service == "git-receive-pack":
        known = sorted(_pushable_repo(visit).git.refs.items())
        lines = [f"{sha} {ref}" for ref, sha in known if not ref.startswith("refs/pull/")]
        lines[0] += f"\0{PUSH_CAPABILITIES}"
        refs = b"".join(_packet(f"{line}\n".encode()) for line in lines) + FLUSH
    else:
        raise GitTransportError(403, "Unsupported service.")
    body = _packet(f"# service={service}\n".encode()) + FLUSH + refs
    return Response(body, media_type=f"application/x-{service}-advertisement")


@router.post("/git-upload-pack")
async def fetch(visit: Visiting) -> Response:
    pack = await _upload_pack(visit, request=await _body(visit))
    return Response(pack, media_type="application/x-git-upload-pack-result")


@router.post("/git-receive-pack")
async def push(visit: Visiting) -> Response:
    actor, repo = _actor(visit), _pushable_repo(visit)
    updates, capabilities, pack = _read_push(await _body(visit))
    report, explanations = [b"unpack ok\n"], ""
    if pack:
        try:
            await repo.git.run("index-pack", "--stdin", "--fix-thin", stdin=pack)
        except GitError as error:
            raise GitTransportError(400, str(error)) from None
    async with repo.git.lock:
        for update in updates:
            try:
                await _apply(visit.world, actor, repo, update)
                report.append(f"ok {update.ref}\n".encode())
            except PushRefusedError as refusal:
                report.append(f"ng {update.ref} {refusal.reason}\n".encode())
                explanations += refusal.explanation
    reply = b"".join(map(_packet, report)) + FLUSH
    if "side-band-64k" in capabilities:
        reply = _band(b"\2", explanations.encode()) + _band(b"\1", reply) + FLUSH
    # Before a large push git probes with an empty request, which has no report.
    return Response(reply if updates else b"", media_type="application/x-git-receive-pack-result")


def _read_push(body: bytes) -> tuple[list[RefUpdate], list[str], bytes]:
    updates, capabilities, at = [], [], 0
    try:
        while length := int(body[at : at + 4], 16):
            command, _, offered = body[at + 4 : at + length].decode().partition("\0")
            capabilities += offered.split()
            if not command.startswith("shallow "):
                before, after, ref = command.removesuffix("\n").split(" ")
                updates.append(RefUpdate(bytes.fromhex(before).hex(), bytes.fromhex(after).hex(), ref))
            at += length
    except ValueError:
        raise GitTransportError(400, "Malformed push.") from None
    return updates, capabilities, body[at + 4 :]


async def _apply(world: World, actor: Actor, repo: Repo, update: RefUpdate) -> None:
    push_rules.check_ref(actor, repo, update.ref, update.after)
    current = repo.git.refs.get(update.ref, ZERO_SHA)
    if current != update.before:
        raise PushRefusedError(
            f"cannot lock ref '{update.ref}': is at {current} but expected {update.before}"
        )
    try:
        if update.after != ZERO_SHA and (actor.installation or repo.requires_signatures):
            commits = await repo.git.log(update.after, "--not", "--all")
            push_rules.check_workflows(actor, commits)
            push_rules.check_signatures(repo, update.ref, commits)
        if update.after != current:
            await move_ref(world, actor.user, repo, update.ref, update.after)
    except GitError as error:
        raise PushRefusedError(str(error).partition("\n")[0].removeprefix("fatal: ")) from None
