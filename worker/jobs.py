"""The operator's job policy, checked before any work is taken on."""

import os
from pathlib import Path

from domain.agents import HarnessName, default_model
from domain.jobs import Job, JobChoice, JobPolicy, RuntimeName
from domain.roles import ROLES
from harness.budgets import allowance
from harness.drivers.loading import require_installed
from harness.host import Host
from harness.sandbox.bubblewrap import find_bubblewrap, jail_command, require_working
from harness.sandbox.mounts import SYSTEM, lay_out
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


def possible_jobs(policy: JobPolicy) -> list[Job]:
    """Each role's own, and those that a repository gets by choosing a harness."""
    choices = [JobChoice(), *(JobChoice(harness=harness) for harness in sorted(policy.allowed_harnesses))]
    return [policy.job(role, choice) for role in ROLES for choice in choices]


def require_runnable(jobs: list[Job], settings: AgentSettings, host: Host) -> None:
    if not (settings.warp_api_key or host.endpoints):
        raise StartupError("No agent key is set. Set ANTHROPIC_API_KEY, OPENAI_API_KEY or WARP_API_KEY.")
    if faults := dict.fromkeys(fault for job in jobs if (fault := _fault(job, settings, host))):
        raise StartupError("\n".join(faults))
    if host.sandbox.enabled and any(job.harness != "oz" for job in jobs):
        _require_sandbox(host)


def _require_sandbox(host: Host) -> None:
    mounts = lay_out({path: path.resolve() for path in SYSTEM if path.exists()}, [], [])
    try:
        jail = jail_command(find_bubblewrap(host.sandbox.bubblewrap), mounts, Path(os.devnull), Path("/"))
        require_working(jail, ["/bin/sh", "-c", ":"])
    except HarnessError as error:
        raise StartupError(str(error)) from None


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
    except (HarnessError, ValueError) as error:
        return str(error)
    return None
