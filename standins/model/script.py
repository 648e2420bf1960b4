"""What a script sees and what it may do, in terms that suit both APIs."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Shell:
    """Run a command with the CLI's shell tool. The CLIs shorten output beyond some 30,000 characters."""

    command: str


@dataclass(frozen=True)
class Call:
    """Call a tool that the CLI offers. A tool without named parameters takes text."""

    name: str
    arguments: Json | str


@dataclass(frozen=True)
class Say:
    """End the turn with these words."""

    text: str


@dataclass(frozen=True)
class Answer:
    """End the turn with a structured result."""

    value: Json


Step = Shell | Call | Say | Answer


@dataclass(frozen=True)
class Prompt:
    text: str


@dataclass(frozen=True)
class ToolOutput:
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Conversation:
    model: str
    effort: str | None
    tools: frozenset[str]
    schema: Json | None
    history: tuple[Prompt | ToolOutput, ...]
    """All turns of the session. What the CLI itself says in the user's name counts as a prompt too."""

    @property
    def prompts(self) -> list[str]:
        return [entry.text for entry in self.history if isinstance(entry, Prompt)]

    @property
    def prompt(self) -> str:
        return self.prompts[-1]

    @property
    def outputs(self) -> list[ToolOutput]:
        """What tools have returned since the latest prompt."""
        outputs: list[ToolOutput] = []
        for entry in self.history:
            outputs = [*outputs, entry] if isinstance(entry, ToolOutput) else []
        return outputs


Script = Callable[[Conversation], Step | Awaitable[Step]]


def in_order(*steps: Step) -> Script:
    """Take these steps in every turn, and repeat the last for as long as the CLI asks."""
    return lambda conversation: steps[min(len(conversation.outputs), len(steps) - 1)]
