"""The choices that shape a local agent: its harness, its model and its limits."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from domain.value import Value

HarnessName = Literal["claude", "codex"]
Count = Annotated[int, Field(gt=0, le=10**12)]
Amount = Annotated[float, Field(gt=0, le=10**8)]

EFFORTS: dict[HarnessName, tuple[str, ...]] = {
    "claude": ("low", "medium", "high", "xhigh", "max"),
    "codex": ("minimal", "low", "medium", "high", "xhigh"),
}
# Claude Code resolves these for itself, which would leave the relay unable to tell what was asked for.
_CLAUDE_ALIASES = ("default", "best", "fable", "opus", "opusplan", "sonnet", "haiku")


class AgentConfig(Value):
    """Every limit holds for one turn, and starts afresh when a session is resumed."""

    harness: HarnessName
    model: Annotated[str, Field(pattern=r"^\S+$")]
    reasoning_effort: str | None = None
    max_turns: Count | None = None
    max_budget_usd: Amount | None = None
    rollout_budget_tokens: Count | None = None
    timeout_seconds: Amount = 3600

    @property
    def api_model(self) -> str:
        """Without the suffix that asks Claude Code for the long context window."""
        return self.model.removesuffix("[1m]")

    @model_validator(mode="after")
    def _suits_the_harness(self) -> Self:
        efforts = EFFORTS[self.harness]
        if self.reasoning_effort not in (None, *efforts):
            raise ValueError(f"The reasoning effort on {self.harness} is one of: {', '.join(efforts)}.")
        if self.harness == "codex" and self.max_turns:
            raise ValueError("Only claude has a turn limit.")
        if self.harness == "claude" and self.rollout_budget_tokens:
            raise ValueError("Only codex has a budget in rollout tokens.")
        if self.harness == "claude" and self.api_model in _CLAUDE_ALIASES:
            raise ValueError(f"{self.model} is an alias. Give the model's name as its API spells it.")
        if (self.max_budget_usd is None) == (self.rollout_budget_tokens is None):
            raise ValueError("Give one budget: in dollars or in rollout tokens.")
        return self


def default_model(harness: HarnessName, calls_openai: bool = True) -> str:
    """Those of islo-agents, except that OpenAI itself does not serve its choice for Codex."""
    if harness == "claude":
        return "claude-opus-4-6"
    return "gpt-5.6-sol" if calls_openai else "kimi-k2.7-code"
