"""What a runtime hands to the scripted agent, and what it gets back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    name: str
    title: str
    prompt: str
    attachments: dict[str, bytes]


Shell = Callable[[str], Awaitable[tuple[int, str]]]
"""Runs a command in the agent's checkout, and gives its exit status and output."""
Files = dict[str, bytes]
Agent = Callable[[Task], Awaitable[Files]]
