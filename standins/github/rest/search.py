"""Issue search."""

from typing import Literal

from fastapi import APIRouter
from starlette.responses import JSONResponse

from standins.github.errors import GitHubError, invalid
from standins.github.graph.connections import TypedError
from standins.github.graph.search import search_issues
from standins.github.payloads.issues import issue_json
from standins.github.rest.context import Direction, Visiting, by_date

router = APIRouter(prefix="/api/v3")

MAX_RESULTS = 1000


@router.get("/search/issues")
async def search(
    visit: Visiting,
    q: str = "",
    sort: Literal["created", "updated", "comments"] | None = None,
    order: Direction = "desc",
) -> JSONResponse:
    reader = visit.reader
    if not q.strip():
        raise invalid("Search", "missing", "q")
    if (visit.number("page", 1) - 1) * visit.page_size >= MAX_RESULTS:
        raise GitHubError(422, f"Only the first {MAX_RESULTS} search results are available")
    try:
        found = list(filter(visit.may_read, search_issues(visit.world, reader, q)))
    except TypedError as error:
        raise invalid("Search", "invalid", "q", str(error)) from None
    if sort == "comments":
        found.sort(key=lambda issue: len(issue.comments), reverse=order == "desc")
    elif sort:
        found = by_date(found, None, sort, order)
    shown, headers = visit.cut(found[:MAX_RESULTS])
    items = [issue_json(issue) | {"score": 1.0} for issue in shown]
    return JSONResponse(
        {"total_count": len(found), "incomplete_results": False, "search_type": "lexical", "items": items},
        headers=headers,
    )
