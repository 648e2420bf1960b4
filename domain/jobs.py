"""How a role's agent is run: its defaults, the operator's choices, and a repository's within them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError

from domain.agents import EFFORTS, AgentConfig, Amount, Count
from domain.value import Value

RuntimeName = Literal["oz", "claude", "codex"]
Effort = Literal["minimal", "low", "medium", "high", "xhigh", "max"]
ModelName = Annotated[str, Field(pattern=r"^\S{1,200}$")]
_CASELESS = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
_EFFORTS: tuple[str, ...] = get_args(Effort)
# At one look a minute, a longer wait would outgrow a workflow's history.
_LONGEST_SECONDS = 48 * 3600


class JobChoice(Value):
    """Any part of a job. The keys are the same for the operator, a repository and `--param`."""

    model_config = ConfigDict(extra="forbid")

    harness: Annotated[RuntimeName, _CASELESS] | None = None
    model: ModelName | None = None
    effort: Annotated[Effort, _CASELESS] | None = None
    max_turns: Count | None = None
    max_budget_usd: Amount | None = None
    timeout_seconds: Amount | None = None

    def then(self, later: "JobChoice") -> "JobChoice":
        """A model belongs to its harness, so it does not outlast a change of harness."""
        dropped: dict[str, Any] = {"model": None} if later.harness not in (None, self.harness) else {}
        return self.model_copy(update=dropped | later.model_dump(exclude_none=True))


class JobDefaults(Value):
    """A role's `job.toml`."""

    model_config = ConfigDict(extra="forbid")

    harness: Annotated[RuntimeName | Literal["auto"], _CASELESS] = "auto"
    effort: Annotated[Effort, _CASELESS] = "high"
    max_turns: Count = 150
    max_budget_usd: Amount = 15
    timeout_seconds: Amount = 3600
    models: dict[RuntimeName, ModelName] = {}


class Job(Value):
    """Oz takes only the model and the timeout, and Codex has no turn limit."""

    harness: RuntimeName = "oz"
    model: str | None = None
    effort: Effort = "high"
    max_turns: int = 150
    max_budget_usd: float = 15
    timeout_seconds: float = 3600

    def as_local(self) -> AgentConfig:
        """Raises a `ValueError` whose message is for people."""
        if self.harness == "oz":
            raise ValueError("Oz is no local harness.")
        efforts = EFFORTS[self.harness]
        nearest = min(efforts, key=lambda each: abs(_EFFORTS.index(each) - _EFFORTS.index(self.effort)))
        try:
            return AgentConfig(
                harness=self.harness,
                model=self.model or "",
                reasoning_effort=nearest,
                max_turns=self.max_turns if self.harness == "claude" else None,
                max_budget_usd=self.max_budget_usd,
                timeout_seconds=self.timeout_seconds,
            )
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


@dataclass(frozen=True)
class JobPolicy:
    available: tuple[RuntimeName, ...] = ("oz",)
    """Those with credentials. `auto` takes the first."""
    defaults: Mapping[str, JobDefaults] = field(default_factory=dict)
    everywhere: JobChoice = field(default_factory=JobChoice)
    by_role: Mapping[str, JobChoice] = field(default_factory=dict)
    allowed_harnesses: frozenset[RuntimeName] = frozenset()
    allowed_models: frozenset[str] = frozenset()

    def job(self, role: str, *choices: JobChoice) -> Job:
        defaults = self.defaults.get(role, JobDefaults())
        harness = self.available[0] if defaults.harness == "auto" else defaults.harness
        chosen = JobChoice(harness=harness, **defaults.model_dump(exclude={"harness", "models"}))
        for choice in (self.everywhere, self.by_role.get(role, JobChoice()), *choices):
            chosen = chosen.then(choice)
        job = Job(**chosen.model_dump())
        model = job.model or defaults.models.get(job.harness)
        return job.model_copy(
            update={"model": model, "timeout_seconds": min(job.timeout_seconds, _LONGEST_SECONDS)}
        )

    def within_ceilings(self, role: str, wish: JobChoice) -> tuple[JobChoice, list[str]]:
        """What a repository may have of its wish, and the keys for which it may not."""
        ceiling = self.job(role)
        may_switch = wish.harness in (
            None,
            ceiling.harness,
            *self.allowed_harnesses.intersection(self.available),
        )
        usual_model = self.job(role, JobChoice(harness=wish.harness)).model
        permitted = {
            "harness": may_switch,
            "model": may_switch and wish.model in (usual_model, *self.allowed_models),
            "effort": _EFFORTS.index(wish.effort or "minimal") <= _EFFORTS.index(ceiling.effort),
            "max_turns": (wish.max_turns or 0) <= ceiling.max_turns,
            "max_budget_usd": (wish.max_budget_usd or 0) <= ceiling.max_budget_usd,
            "timeout_seconds": (wish.timeout_seconds or 0) <= ceiling.timeout_seconds,
        }
        refused = [key for key in wish.model_dump(exclude_none=True) if not permitted[key]]
        return wish.model_copy(update=dict.fromkeys(refused)), refused
