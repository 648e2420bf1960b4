"""What goes into a run, and what it reports."""

from datetime import datetime

from domain.decisions import Start
from domain.events import Request, Session
from domain.journal import Outcome
from domain.value import Value
from domain.waiting import Timings


class RunInput(Value):
    request: Request
    start: Start
    timings: Timings


class RunReport(Value):
    outcome: Outcome = Outcome.RUNNING
    step: str = "dispatching"
    harness: str | None = None
    model: str | None = None
    skill_hash: str | None = None
    agent_id: str | None = None
    session: str | None = None
    conversation: str | None = None
    cost_usd: float | None = None
    """This run's own, also when it resumed a session."""
    agent_ended: datetime | None = None
    result_url: str | None = None
    blocking: bool | None = None
    """Whether the review that this run posted blocks the pull request."""

    def session_after(self, start: Start) -> Session | None:
        """A failure may be the conversation's own fault, so it leaves nothing to resume."""
        if self.outcome is Outcome.FAILED:
            return None
        if self.agent_ended is None:
            return start.session
        commit = start.target.commit if start.target else start.head
        return Session(commit=commit, skill_hash=self.skill_hash, conversation=self.conversation)
