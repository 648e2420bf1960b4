"""The stand-ins, running, with the settings that point ozflow at them."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from standins.agent.scripted import perform
from standins.agent.through_model import as_model
from standins.github.model import Repo
from standins.github.service import GitHubService
from standins.model.service import ModelService
from standins.oz.service import OzService
from standins.seed import SEED_REPOSITORY
from standins.serving import LOOPBACK, free_ports, loopback_socket, serve, url_of


@dataclass(frozen=True)
class Standins:
    github: GitHubService
    oz: OzService
    model: ModelService
    repo: Repo
    gateway_url: str
    env: dict[str, str]

    @classmethod
    @asynccontextmanager
    async def start(
        cls, directory: Path, *, agent_seconds: float = 0, latency_ms: float = 0
    ) -> AsyncIterator[Self]:
        async with AsyncExitStack() as stack:
            github = await stack.enter_async_context(GitHubService.start(directory, latency_ms=latency_ms))
            oz_listener = stack.enter_context(loopback_socket())
            oz = OzService(base_url=url_of(oz_listener), agent=perform, agent_seconds=agent_seconds)
            await stack.enter_async_context(serve(oz.app, oz_listener))
            stack.push_async_callback(oz.aclose)

            model = ModelService(as_model())
            model_url = await stack.enter_async_context(serve(model.app))

            gateway_port, temporal_port, temporal_ui_port = free_ports(3)
            gateway_url = f"http://{LOOPBACK}:{gateway_port}"
            github.webhooks.url = f"{gateway_url}/api/webhook"
            env = {
                "OZ_GITHUB_WEBHOOK_SECRET": github.webhooks.secret,
                "OZ_GITHUB_APP_ID": str(github.app_id),
                "OZ_GITHUB_APP_PRIVATE_KEY": github.private_key,
                "GITHUB_API_BASE_URL": github.api_url,
                "WARP_API_KEY": oz.api_key,
                "WARP_API_BASE_URL": oz.api_url,
                "WARP_ENVIRONMENT_ID": oz.environment_id,
                "ANTHROPIC_API_KEY": model.key,
                "ANTHROPIC_BASE_URL": model_url,
                "OPENAI_API_KEY": model.key,
                "OPENAI_BASE_URL": f"{model_url}/v1",
                "OZFLOW_HOST": LOOPBACK,
                "OZFLOW_PORT": str(gateway_port),
                "OZFLOW_TEMPORAL_PORT": str(temporal_port),
                "OZFLOW_TEMPORAL_UI_PORT": str(temporal_ui_port),
                "OZFLOW_STATE_DIR": str(_state_directory(directory)),
            }
            yield cls(github, oz, model, await github.create_repo(SEED_REPOSITORY), gateway_url, env)

    def manifest(self) -> dict[str, Any]:
        """What another process needs to run ozflow here and to act as a person."""
        return {
            "env": self.env,
            "gateway_url": self.gateway_url,
            "github_api_url": self.github.api_url,
            "repo": self.repo.full_name,
            "clone_url": self.repo.clone_url,
            "tokens": {login: self.github.token_of(login) for login in ("maintainer", "outsider")},
        }


def _state_directory(directory: Path) -> Path:
    return directory.resolve() / "state"
