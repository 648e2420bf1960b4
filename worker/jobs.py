"""The operator's job policy, checked before any work is taken on."""

from pydantic import ValidationError

from domain.agents import HarnessName, default_model
from domain.jobs import Job, JobPolicy, RuntimeName
from domain.roles import ROLES
from harness.budgets import allowance
from harness.drivers.loading import require_installed
from harness.host import Host
from harness.turn import HarnessError
from settings.harness import OPENAI_URL
from settings.loading import StartupError
from settings.models import AgentSettings
from skills import SkillError, Skills

_KEYS = {"oz": "WARP_API_KEY", "claude": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY"}


def load_skills(settings: AgentSettings) -> Skills:
    models: dict[RuntimeName, str] = {"oz": settings.warp_agent_model} if settings.warp_agent_model else {}
    if settings.openai_base_url != OPENAI_URL:
        models["codex"] = default_model("codex", calls_openai=False)
    try:
        return Skills.load(settings.ozflow_skills_dir, models)
    except SkillError as error:
        raise StartupError(str(error)) from None


def job_policy(settings: AgentSettings, skills: Skills, host: Host) -> JobPolicy:
    with_oz: list[RuntimeName] = ["oz"] if settings.warp_api_key else []
    # A key that happens to be in the environment must not make `auto` pick a harness that is not installed.
    local = sorted(host.endpoints, key=lambda harness: not is_installed(harness))
    return JobPolicy(
        available=(*with_oz, *local) or ("oz",),
        defaults={name: skills.jobs[role.folder] for name, role in ROLES.items()},
        everywhere=settings.job_for_every_role,
        by_role={name: getattr(settings, f"ozflow_job_{name}") for name in ROLES},
        allowed_harnesses=frozenset(settings.ozflow_allowed_harnesses),
        allowed_models=frozenset(settings.ozflow_allowed_models),
    )


def require_runnable(jobs: list[Job], settings: AgentSettings, host: Host) -> None:
    if faults := dict.fromkeys(fault for job in jobs if (fault := _fault(job, settings, host))):
        raise StartupError("\n".join(faults))


def is_installed(harness: HarnessName) -> bool:
    try:
        require_installed(harness)
    except HarnessError:
        return False
    return True


def _fault(job: Job, settings: AgentSettings, host: Host) -> str | None:
    if not (settings.warp_api_key if job.harness == "oz" else job.harness in host.endpoints):
        return f"{_KEYS[job.harness]} is not set, and the {job.harness} harness needs it."
    if job.harness == "oz":
        return None
    try:
        require_installed(job.harness)
        allowance(job.as_local(), host.prices)
    except HarnessError as error:
        return str(error)
    except ValidationError as error:
        return error.errors()[0]["msg"].removeprefix("Value error, ")
    return None
