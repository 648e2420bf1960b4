"""Imports a harness's driver, and with it an SDK that may not be installed."""

from importlib import import_module
from importlib.util import find_spec
from typing import cast

from domain.agents import HarnessName
from harness.drivers.protocol import Driver
from harness.turn import HarnessError

_SDKS = {"claude": "claude_agent_sdk", "codex": "openai_codex"}


def require_installed(harness: HarnessName) -> None:
    if find_spec(_SDKS[harness]) is None:
        raise HarnessError(
            f"The {harness} harness is not installed. Add it with `make install EXTRAS={harness}`, "
            f"or install ozflow with its extra: `pip install '.[{harness}]'`."
        )


def load_driver(harness: HarnessName) -> Driver:
    """Importing an SDK blocks for about a second."""
    require_installed(harness)
    return cast(Driver, import_module(f"harness.drivers.{harness}"))
