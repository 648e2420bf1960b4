"""GitHub's refusals, in its own words."""

from typing import Any

from starlette.responses import JSONResponse


class GitHubError(Exception):
    def __init__(
        self,
        status: int,
        message: str,
        errors: list[Any] | None = None,
        headers: dict[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.errors = errors
        self.headers = headers

    def response(self) -> JSONResponse:
        body = {
            "message": self.message,
            **({"errors": self.errors} if self.errors else {}),
            "documentation_url": "https://docs.github.com/rest",
            "status": str(self.status),
        }
        return JSONResponse(body, self.status, self.headers)


def not_found(message: str = "Not Found") -> GitHubError:
    return GitHubError(404, message)


def invalid(resource: str, code: str, field: str | None = None, message: str | None = None) -> GitHubError:
    detail = {"resource": resource, "code": code, "field": field, "message": message}
    return GitHubError(422, "Validation Failed", [{key: value for key, value in detail.items() if value}])


def unprocessable(*reasons: str) -> GitHubError:
    """The review endpoints give their reasons as plain strings."""
    return GitHubError(422, "Unprocessable Entity", list(reasons))
