"""Joins the routes into one app, and gives every refusal GitHub's shape."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response

from standins.github import smart_http
from standins.github.credentials import Credentials
from standins.github.errors import GitHubError, not_found
from standins.github.graph import endpoint
from standins.github.rest import (
    apps,
    checks,
    commits,
    contents,
    issues,
    labels,
    objects,
    pulls,
    refs,
    repos,
    reviews,
    search,
)
from standins.github.world import World


def build_app(world: World, credentials: Credentials) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.world, app.state.credentials = world, credentials
    # A ref may hold slashes, so commits/{ref} has to come after commits/{ref}/check-runs.
    rest = (issues, labels, pulls, reviews, checks, apps, repos, refs, contents, commits, objects, search)
    for module in (endpoint, *rest, smart_http):
        app.include_router(module.router)
    for kind in (GitHubError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    return app


async def _refuse(_request: Request, error: Exception) -> Response:
    if isinstance(error, smart_http.GitTransportError):
        return PlainTextResponse(f"{error.detail}\n", error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        return _invalid_request(error).response()
    return (error if isinstance(error, GitHubError) else not_found()).response()


def _invalid_request(error: RequestValidationError) -> GitHubError:
    if any(problem["type"] == "json_invalid" for problem in error.errors()):
        return GitHubError(400, "Problems parsing JSON")
    problems = (f"{'/'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
    return GitHubError(422, "Invalid request.\n\n" + "\n".join(problems))
