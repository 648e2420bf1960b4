"""Every failure is transient or final. Its message may be shown on GitHub, so it names the real cause."""

from datetime import timedelta

from temporalio.exceptions import ApplicationError


class TransientError(ApplicationError):
    def __init__(self, message: str, retry_after: timedelta | None = None) -> None:
        super().__init__(message, type="Transient", next_retry_delay=retry_after)


class FinalError(ApplicationError):
    def __init__(self, message: str) -> None:
        super().__init__(message, type="Final", non_retryable=True)


def retry_after(header: str | None) -> timedelta | None:
    return timedelta(seconds=int(header)) if header and header.isdecimal() else None
