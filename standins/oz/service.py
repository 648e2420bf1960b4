"""The Oz stand-in. Its caller serves `app` at `base_url`, in the caller's own event loop."""

from standins.agent.task import Agent
from standins.oz.api import build_app
from standins.oz.platform import Platform


class OzService(Platform):
    def __init__(self, base_url: str, agent: Agent, agent_seconds: float = 0) -> None:
        super().__init__(base_url, agent, agent_seconds)
        self.app = build_app(self)
