"""Cursor paging, with GitHub's demands on `first` and `last`."""

import base64
from collections.abc import Callable, Sequence
from typing import TypeVar

from standins.github.model import Json

MAX_PAGE = 100

T = TypeVar("T")


class TypedError(Exception):
    """An error that GitHub marks with a top-level `type`."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def connection(
    items: Sequence[T],
    view: Callable[[T], Json],
    first: int | None = None,
    last: int | None = None,
    after: str | None = None,
    before: str | None = None,
) -> Json:
    if first is not None and last is not None:
        raise TypedError("INVALID_PAGINATION", "Passing both `first` and `last` is not supported.")
    size = last if first is None else first
    if size is not None and not 1 <= size <= MAX_PAGE:
        raise TypedError(
            "EXCESSIVE_PAGINATION", f"Requesting {size} records is outside the limit of 1 to 100."
        )
    start = _index(after) + 1 if after else 0
    end = min(_index(before), len(items)) if before else len(items)
    if first:
        end = min(end, start + first)
    if last:
        start = max(start, end - last)

    def nodes() -> list[Json]:
        # Only a request for the count alone may leave out the page size.
        if size is None:
            raise TypedError(
                "MISSING_PAGINATION_BOUNDARIES",
                "You must provide a `first` or `last` value to properly paginate.",
            )
        return [view(item) for item in items[start:end]]

    return {
        "nodes": nodes,
        "totalCount": len(items),
        "pageInfo": {
            "hasPreviousPage": start > 0,
            "hasNextPage": end < len(items),
            "startCursor": _cursor(start) if start < end else None,
            "endCursor": _cursor(end - 1) if start < end else None,
        },
    }


def _cursor(index: int) -> str:
    return base64.b64encode(f"cursor:{index}".encode()).decode()


def _index(cursor: str) -> int:
    try:
        return int(base64.b64decode(cursor).removeprefix(b"cursor:"))
    except ValueError:
        raise TypedError(
            "INVALID_CURSOR_ARGUMENTS", f"`{cursor}` does not appear to be a valid cursor."
        ) from None
