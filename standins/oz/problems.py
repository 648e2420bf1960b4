"""Oz's errors: `application/problem+json`, with the code at the end of the `type` URI."""

from fastapi.responses import JSONResponse
from pydantic import ValidationError

USUAL_CODES = {
    400: "invalid_request",
    401: "authentication_required",
    403: "not_authorized",
    404: "resource_not_found",
    405: "operation_not_supported",
    409: "conflict",
    422: "operation_not_supported",
    429: "resource_unavailable",
}
RETRYABLE_CODES = {"conflict", "resource_unavailable", "internal_error"}


class ProblemError(Exception):
    def __init__(
        self,
        status: int,
        detail: str,
        *,
        code: str | None = None,
        retryable: bool | None = None,
        retry_after: int | None = None,
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.detail = detail
        self.code = code or USUAL_CODES.get(status, "internal_error")
        self.retryable = self.code in RETRYABLE_CODES if retryable is None else retryable
        self.retry_after = retry_after

    def response(self, instance: str) -> JSONResponse:
        return JSONResponse(
            {
                "type": f"https://docs.warp.dev/reference/api-and-sdk/troubleshooting/errors/{self.code}",
                "title": self.code.replace("_", " ").capitalize(),
                "status": self.status,
                "error": self.detail,
                "detail": self.detail,
                "instance": instance,
                "retryable": self.retryable,
            },
            status_code=self.status,
            media_type="application/problem+json",
            headers=None if self.retry_after is None else {"Retry-After": str(self.retry_after)},
        )


def invalid_request(error: ValidationError) -> ProblemError:
    reasons = (f"{'.'.join(map(str, item['loc'])) or 'body'}: {item['msg']}" for item in error.errors())
    return ProblemError(400, "; ".join(reasons))
