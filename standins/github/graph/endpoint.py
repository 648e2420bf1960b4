"""Executes a document. Whatever goes wrong inside it, the HTTP status is 200."""

from inspect import isawaitable
from typing import Any

from fastapi import APIRouter
from graphql import GraphQLError, GraphQLResolveInfo, execute
from starlette.responses import JSONResponse

from standins.github.errors import GitHubError
from standins.github.graph.connections import TypedError
from standins.github.graph.documents import GraphRequest
from standins.github.graph.roots import Roots
from standins.github.graph.schema import subset_schema
from standins.github.model import Json
from standins.github.rest.context import Visiting

router = APIRouter()

ERROR_TYPES = {403: "FORBIDDEN", 404: "NOT_FOUND"}


@router.post("/api/graphql")
@router.post("/api/v3/graphql")
async def run_document(visit: Visiting) -> JSONResponse:
    actor = visit.actor
    request = GraphRequest.read(await visit.request.body())
    if request is None:
        raise GitHubError(400, "Problems parsing JSON")
    document = request.document
    if document.tree is None or document.errors:
        return JSONResponse({"errors": [error.formatted for error in document.errors]})
    outcome = execute(
        subset_schema(),
        document.tree,
        Roots(visit.world, actor).fields(),
        variable_values=request.variables,
        operation_name=request.operation_name,
        field_resolver=_resolve,
    )
    result = await outcome if isawaitable(outcome) else outcome
    errors = {"errors": [_error_json(error) for error in result.errors]} if result.errors else {}
    return JSONResponse({"data": result.data, **errors})


def _resolve(source: Json, info: GraphQLResolveInfo[None], **arguments: Any) -> Any:
    value = source[info.field_name]
    return value(**arguments) if callable(value) else value


def _error_json(error: GraphQLError) -> Json:
    cause = error.original_error
    if isinstance(cause, TypedError):
        return {"type": cause.kind, **error.formatted}
    if isinstance(cause, GitHubError):
        detail = cause.errors[0] if cause.errors else {}
        message = detail if isinstance(detail, str) else detail.get("message", cause.message)
        return {"type": ERROR_TYPES.get(cause.status, "UNPROCESSABLE"), **error.formatted, "message": message}
    return dict(error.formatted)
