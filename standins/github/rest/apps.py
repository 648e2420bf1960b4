"""The App's own endpoints, and accounts."""

from fastapi import APIRouter
from pydantic import BaseModel
from starlette.responses import JSONResponse

from standins.github.access import Actor, inaccessible
from standins.github.credentials import presented_secret
from standins.github.errors import GitHubError, not_found
from standins.github.limits import RateLimits
from standins.github.model import Installation, Json, timestamp
from standins.github.payloads.accounts import app_json, installation_json, profile_json
from standins.github.payloads.repos import repo_json
from standins.github.rest.context import Visit, Visiting
from standins.github.webhooks import Delivery

router = APIRouter(prefix="/api/v3")

ANONYMOUS_REQUESTS_PER_HOUR = 60
SEARCHES_PER_MINUTE = 30


class TokenRequest(BaseModel, strict=True):
    repositories: list[str] = []
    repository_ids: list[int] = []
    permissions: dict[str, str] | None = None


@router.get("/app")
async def get_app(visit: Visiting) -> Json:
    visit.require_app()
    return app_json(visit.world.app)


@router.get("/app/installations")
async def list_installations(visit: Visiting) -> JSONResponse:
    visit.require_app()
    installations = [node for node in visit.world.nodes.values() if isinstance(node, Installation)]
    return visit.page(installations, lambda installation: installation_json(installation, visit.world.app))


@router.get("/repos/{owner}/{repo}/installation")
async def get_repo_installation(visit: Visiting) -> Json:
    visit.require_app()
    repo = visit.named_repo()
    if repo is None or repo.installation is None:
        raise not_found()
    return installation_json(repo.installation, visit.world.app)


@router.post("/app/installations/{installation_id:int}/access_tokens", status_code=201)
async def create_token(visit: Visiting, installation_id: int, wanted: TokenRequest | None = None) -> Json:
    visit.require_app()
    wanted = wanted or TokenRequest()
    installation = visit.world.find_installation(installation_id)
    if installation is None:
        raise not_found()
    named = {*wanted.repositories, *wanted.repository_ids}
    repos = frozenset(repo for repo in installation.repos if named & {repo.name, repo.id})
    if named - {key for repo in repos for key in (repo.name, repo.id)}:
        raise GitHubError(
            422,
            "There is at least one repository that does not exist or is not accessible "
            "to the parent installation.",
        )
    whole = Actor(visit.world.bot, installation)
    for scope, level in (wanted.permissions or {}).items():
        if level not in ("read", "write") or not whole.is_granted(scope, level):
            raise GitHubError(422, "The permissions requested are not granted to this installation.")
    secret = visit.credentials.mint(
        Actor(whole.user, installation, repos or None, wanted.permissions or None)
    )
    return {
        "token": secret,
        "expires_at": timestamp(visit.credentials.tokens[secret].expires_at),
        "permissions": {"metadata": "read", **(wanted.permissions or installation.permissions)},
        "repository_selection": "selected",
    }


@router.get("/installation/repositories")
async def list_installed_repos(visit: Visiting) -> JSONResponse:
    actor = visit.actor
    if actor.installation is None:
        raise GitHubError(403, "You must authenticate with an installation access token.")
    return visit.page(
        list(filter(actor.is_installed_on, actor.installation.repos)), repo_json, "repositories"
    )


@router.get("/user")
async def get_viewer(visit: Visiting) -> Json:
    if visit.actor.installation:
        raise inaccessible()
    return profile_json(visit.actor.user)


@router.get("/users/{login}")
async def get_user(visit: Visiting, login: str) -> Json:
    if visit.authorization:
        visit.credentials.authenticate(presented_secret(visit.authorization))
    user = visit.world.find_user(login)
    if user is None:
        raise not_found()
    return profile_json(user)


@router.get("/rate_limit")
async def get_rate_limit(visit: Visiting) -> Json:
    """Only an installation's requests are counted, so anyone else has a full quota."""
    installation = visit.reader.installation
    unspent = RateLimits(ANONYMOUS_REQUESTS_PER_HOUR) if visit.anonymous else RateLimits()
    limits = installation.limits if installation else unspent
    resources = {
        "core": _quota_json(limits, "core"),
        "graphql": _quota_json(limits, "graphql"),
        "search": _quota_json(RateLimits(SEARCHES_PER_MINUTE), "search"),
    }
    return {"resources": resources, "rate": resources["core"]}


def _quota_json(limits: RateLimits, resource: str) -> Json:
    headers = limits.headers(resource)
    return {key: int(headers[f"x-ratelimit-{key}"]) for key in ("limit", "remaining", "used", "reset")}


@router.get("/app/hook/deliveries")
async def list_deliveries(
    visit: Visiting, cursor: int | None = None, status: str | None = None
) -> JSONResponse:
    visit.require_app()
    found = [
        delivery
        for delivery in reversed(visit.world.webhooks.log)
        if delivery.finished.is_set() and (cursor is None or delivery.id < cursor)
        # A delivery that got no answer has no status code, so neither filter finds it.
        if status is None or delivery.status_code // 100 in ((2, 3) if status == "success" else (4, 5))
    ]
    shown = found[: visit.page_size]
    headers = {}
    if len(found) > len(shown):
        headers["link"] = f'<{visit.request.url.include_query_params(cursor=shown[-1].id)}>; rel="next"'
    return JSONResponse([_delivery_json(delivery) for delivery in shown], headers=headers)


@router.get("/app/hook/deliveries/{delivery_id:int}")
async def get_delivery(visit: Visiting, delivery_id: int) -> Json:
    delivery = _delivery(visit, delivery_id)
    return {
        **_delivery_json(delivery),
        "url": visit.world.webhooks.url or "",
        "request": {"headers": delivery.request_headers, "payload": delivery.payload},
        "response": {"headers": {}, "payload": delivery.response_text},
    }


@router.post("/app/hook/deliveries/{delivery_id:int}/attempts", status_code=202)
async def redeliver(visit: Visiting, delivery_id: int) -> Json:
    visit.world.webhooks.redeliver(_delivery(visit, delivery_id))
    return {}


def _delivery(visit: Visit, delivery_id: int) -> Delivery:
    visit.require_app()
    for delivery in visit.world.webhooks.log:
        if delivery.id == delivery_id:
            return delivery
    raise not_found()


def _delivery_json(delivery: Delivery) -> Json:
    return {
        "id": delivery.id,
        "guid": delivery.guid,
        "delivered_at": delivery.delivered_at,
        "redelivery": delivery.redelivery,
        "duration": round(delivery.duration, 2),
        "status": delivery.status,
        "status_code": delivery.status_code,
        "event": delivery.event,
        "action": delivery.action,
        "installation_id": delivery.payload["installation"]["id"],
        "repository_id": delivery.repo.id,
    }
