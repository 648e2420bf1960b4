"""What the operator provides for every turn on this machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from domain.agents import HarnessName
from domain.hosts import HostRule
from settings.harness import HarnessSettings


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    key: str = field(repr=False)
    retries: int = 4


@dataclass(frozen=True, kw_only=True)
class SandboxPolicy:
    enabled: bool = True
    bubblewrap: Path | None = None
    allowed_hosts: tuple[HostRule, ...] = ()
    readable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    """Masked even where they lie in the workspace or in something readable."""
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Host:
    state_dir: Path
    endpoints: Mapping[HarnessName, Endpoint]
    sandbox: SandboxPolicy = SandboxPolicy()
    prices: Mapping[str, float] = field(default_factory=dict)
    """The operator's additions: each model's dearest rate, in dollars per million tokens."""


def host_from(settings: HarnessSettings) -> Host:
    endpoints: dict[HarnessName, Endpoint] = {}
    retries = settings.ozflow_model_retries
    if key := settings.anthropic_api_key:
        endpoints["claude"] = Endpoint(str(settings.anthropic_base_url), key.get_secret_value(), retries)
    if key := settings.openai_api_key:
        endpoints["codex"] = Endpoint(str(settings.openai_base_url), key.get_secret_value(), retries)
    policy = SandboxPolicy(
        enabled=settings.ozflow_sandbox,
        bubblewrap=settings.ozflow_bubblewrap,
        allowed_hosts=settings.ozflow_sandbox_allowed_hosts,
        readable=settings.ozflow_sandbox_readable,
        hidden=settings.secret_paths(),
        environment=settings.ozflow_sandbox_env,
    )
    return Host(
        state_dir=settings.ozflow_state_dir,
        endpoints=endpoints,
        sandbox=policy,
        prices=settings.ozflow_model_prices,
    )
