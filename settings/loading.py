"""Reads the settings, and reports every fault among them at once."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from dotenv import dotenv_values
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from domain.jobs import JobChoice
from settings.models import AgentSettings, GatewaySettings, RunSettings, Settings, WorkerSettings
from settings.source import EnvironmentSettings

SettingsT = TypeVar("SettingsT", bound=EnvironmentSettings)

_MEANINGS = {
    "OZ_GITHUB_WEBHOOK_SECRET": "the GitHub App's webhook secret",
    "OZ_GITHUB_APP_ID": "the GitHub App's numeric id",
    "OZ_GITHUB_APP_PRIVATE_KEY": "the App's private key as PEM text, or the path of its .pem file",
    "GH_APP_SLUG": "the App's name as its address spells it",
    "OZFLOW_HANDLE": "a GitHub login",
    "WARP_API_KEY": "a Warp API key (or, to do without Oz, ANTHROPIC_API_KEY or OPENAI_API_KEY)",
    "WARP_ENVIRONMENT_ID": "the id of the Oz environment that agents run in",
    "TEMPORAL_ADDRESS": "the cluster's host:port (`ozflow serve` needs none)",
}
_TLS_PAIR = ("TEMPORAL_TLS_CLIENT_CERT_PATH", "TEMPORAL_TLS_CLIENT_KEY_PATH")


class StartupError(Exception):
    """Stops start-up. The message is for the operator and needs no traceback."""


def load(model: type[SettingsT], env_file: str | None = ".env") -> SettingsT:
    try:
        faults = _unpaired(model, env_file) if issubclass(model, Settings) else []
        settings = model(_env_file=env_file)
    except ValidationError as error:
        # Values stay out of the message: any of them may be a secret in the wrong place.
        faults = [*map(_describe, error.errors()), *faults]
    except UnicodeDecodeError:
        raise StartupError("The file .env is not UTF-8 text. Save it as UTF-8.") from None
    if faults:
        listed = "\n".join(f"  {fault}" for fault in faults)
        raise StartupError(f"These settings need attention, in the environment or in .env:\n{listed}")
    return settings


def own_env_file(warn: Callable[[str], None]) -> str | None:
    """For commands that people run in checkouts: a `.env` that came with one could send a key anywhere."""
    tracked = ["git", "-c", "core.fsmonitor=false", "ls-files", "--error-unmatch", ".env"]
    if Path(".env").exists() and subprocess.run(tracked, capture_output=True, check=False).returncode == 0:
        warn("Ignoring .env, because it is part of this git repository.")
        return None
    return ".env"


def _describe(fault: ErrorDetails) -> str:
    name = str(fault["loc"][0]).upper()
    if name.startswith("OZFLOW_JOB") and len(fault["loc"]) > 1:
        return f"{name}: {describe_job_fault(fault, str(fault['loc'][1]))}"
    if fault["type"] == "missing":
        return f"{name} is not set: {_MEANINGS[name]}"
    if fault["type"] == "string_pattern_mismatch":
        return f"{name} must be {_MEANINGS[name]}"
    return f"{name}: {fault['msg'].removeprefix('Value error, ')}"


def describe_job_fault(fault: ErrorDetails, key: str) -> str:
    if fault["type"] == "extra_forbidden":
        return f"{key} is not one of {', '.join(JobChoice.model_fields)}"
    return f"{key}: {fault['msg']}"


def _unpaired(model: type[Settings], env_file: str | None) -> list[str]:
    """Rules that span settings. A model validator would be skipped whenever a single one is bad."""
    values = {**(dotenv_values(env_file, encoding="utf-8-sig") if env_file else {}), **os.environ}
    given = {name.upper() for name, value in values.items() if value and value.strip()}
    faults = [
        f"{needed} is not set: {present} needs it"
        for present, needed in (_TLS_PAIR, _TLS_PAIR[::-1])
        if present in given and needed not in given
    ]
    has_app = {"OZ_GITHUB_APP_ID", "OZ_GITHUB_APP_PRIVATE_KEY"} <= given
    needs_app = model.model_fields["oz_github_app_id"].is_required()
    if issubclass(model, GatewaySettings) and not (needs_app or has_app or "GH_APP_SLUG" in given):
        faults.append("GH_APP_SLUG is not set: set it, or OZ_GITHUB_APP_ID and OZ_GITHUB_APP_PRIVATE_KEY")
    if issubclass(model, RunSettings) and not (has_app or "GITHUB_TOKEN" in given):
        faults.append("GITHUB_TOKEN is not set: set it, or OZ_GITHUB_APP_ID and OZ_GITHUB_APP_PRIVATE_KEY")
    has_model_key = bool({"ANTHROPIC_API_KEY", "OPENAI_API_KEY"} & given)
    if (issubclass(model, WorkerSettings) and not has_model_key) or (
        "WARP_API_KEY" in given and issubclass(model, AgentSettings)
    ):
        faults += [
            f"{name} is not set: {_MEANINGS[name]}"
            for name in ("WARP_API_KEY", "WARP_ENVIRONMENT_ID")
            if name not in given
        ]
    return faults
