"""What Oz's states and errors mean. The SDK validates nothing, so replies are read into models of our own."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from warp_platform_sdk import APIConnectionError, APIStatusError

from activities.errors import FinalError, TransientError, retry_after
from domain.value import Value
from domain.waiting import AgentStatus, Phase

# Any other state, known or not, is waited out until the deadline.
_ENDED = {
    "SUCCEEDED": (Phase.SUCCEEDED, ""),
    "FAILED": (Phase.FAILED, "The Oz run failed"),
    "ERROR": (Phase.FAILED, "The Oz run ended with an error on Warp's side"),
    "BLOCKED": (Phase.BLOCKED, "The Oz run stopped to wait for input or approval, which ozflow cannot give"),
    "CANCELLED": (Phase.CANCELLED, "The run was cancelled in Oz"),
}
_REMEDIES = {
    "authentication_required": "The operator should check `WARP_API_KEY`.",
    "budget_exceeded": "The Warp team's budget needs raising.",
    "environment_setup_failed": "The Oz environment's set-up commands need mending.",
    "external_authentication_required": "Warp needs to be authorized for this repository.",
    "insufficient_credits": "The Warp team needs more credits.",
}
_RUN_TAG = re.compile(r" \[ozflow ([\w-]+)\]\Z")


class StatusMessage(Value):
    message: str = ""
    error_code: str | None = None


class Artifact(Value):
    artifact_type: str
    created_at: datetime
    data: dict[str, Any]


class Usage(Value):
    inference_cost_usd: float | None = None
    compute_cost_usd: float | None = None
    platform_cost_usd: float | None = None


class OzRun(Value):
    run_id: str
    title: str
    state: str
    created_at: datetime
    session_link: str | None = None
    conversation_id: str | None = None
    status_message: StatusMessage | None = None
    artifacts: list[Artifact] | None = None
    request_usage: Usage | None = None

    @property
    def owner(self) -> str | None:
        """The id of the ozflow run that started it."""
        found = _RUN_TAG.search(self.title)
        return found[1] if found else None

    def as_status(self) -> AgentStatus:
        phase, headline = _ENDED.get(self.state, (Phase.WORKING, ""))
        said = self.status_message or StatusMessage()
        costs = [cost for _, cost in self.request_usage or () if cost is not None]
        oldest_first = sorted(self.artifacts or (), key=lambda artifact: artifact.created_at)
        return AgentStatus(
            phase=phase,
            state=self.state,
            cause=_explained(headline, said.error_code, said.message) if headline else "",
            session=self.session_link,
            conversation=self.conversation_id,
            files={
                artifact.data["filename"]: artifact.data["artifact_uid"]
                for artifact in oldest_first
                # A resumed conversation must not pass an earlier run's result off as this one's.
                if artifact.artifact_type == "FILE" and artifact.created_at >= self.created_at
            },
            cost_usd=sum(costs) if costs else None,
        )


class PageInfo(Value):
    has_next_page: bool = False
    next_cursor: str | None = None


class RunPage(Value):
    runs: list[OzRun] | None
    page_info: PageInfo


def tagged(title: str, run_id: str) -> str:
    """Oz has no idempotency key and not every team can filter by metadata, so the title carries our id."""
    return f"{title} [ozflow {run_id}]"


@contextmanager
def oz_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except APIConnectionError as error:
        raise TransientError(f"Oz did not answer when asked to {doing} ({type(error).__name__}).") from None
    except APIStatusError as error:
        problem = error.body if isinstance(error.body, dict) else {}
        # The code ends the type's address, spelled with underscores in some places and hyphens in others.
        code = str(problem.get("type", "")).rstrip("/").rpartition("/")[2].replace("-", "_")
        said = str(problem.get("detail") or problem.get("error") or problem.get("title") or "")
        message = _explained(f"Oz answered {error.status_code} when asked to {doing}", code, said)
        usually = error.status_code in (408, 409, 429) or error.status_code >= 500
        if problem.get("retryable", usually and code != "environment_setup_failed"):
            raise TransientError(message, retry_after(error.response.headers.get("retry-after"))) from None
        raise FinalError(message) from None


def _explained(headline: str, code: str | None, said: str) -> str:
    text = headline + (f" (`{code}`)" if code and code.isidentifier() else "")
    text += f": {said.strip().rstrip('.')[:1000]}." if said.strip() else "."
    return f"{text} {_REMEDIES.get(code or '', '')}".rstrip()
