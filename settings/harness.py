"""The settings of the local harnesses, which `ozflow agent` and a worker share."""

import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from dotenv import dotenv_values
from platformdirs import user_state_path
from pydantic import AfterValidator, BeforeValidator, Field, HttpUrl, SecretStr
from pydantic_settings import NoDecode

from domain.agents import Amount
from domain.hosts import HostRule, parse_rule
from settings.source import EnvironmentSettings

OPENAI_URL = HttpUrl("https://api.openai.com/v1")
# These show only where a workspace or a readable folder holds the home folder.
_HOME_SECRETS = (".ssh", ".gnupg", ".aws", ".config/gh", ".netrc", ".git-credentials", ".claude", ".codex")
_NAME_KEY_FILES = ("OZ_GITHUB_APP_PRIVATE_KEY", "TEMPORAL_TLS_CLIENT_KEY_PATH")


def words(text: Any) -> Any:
    return text.replace(",", " ").split() if isinstance(text, str) else text


def _paths(text: Any) -> Any:
    return [path for path in text.split(os.pathsep) if path] if isinstance(text, str) else text


def pairs(given: Any) -> Any:
    if not isinstance(given, list):
        return given
    if not all(word.find("=") > 0 for word in given):
        raise ValueError("must be a list of name=value")
    return dict(word.split("=", 1) for word in given)


def expanded(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("names no user's home folder; write `~/` for your own") from None


def _header_value(key: SecretStr) -> SecretStr:
    if not all("!" <= character <= "~" for character in key.get_secret_value()):
        raise ValueError("holds a space or a character that no key has")
    return key


UserPath = Annotated[Path, AfterValidator(expanded)]
ApiKey = Annotated[SecretStr, AfterValidator(_header_value)]
Paths = Annotated[tuple[UserPath, ...], NoDecode, BeforeValidator(_paths)]
Hosts = Annotated[
    tuple[HostRule, ...], NoDecode, BeforeValidator(lambda text: tuple(map(parse_rule, words(text))))
]
Prices = Annotated[dict[str, Amount], NoDecode, BeforeValidator(lambda text: pairs(words(text)))]
Variables = Annotated[
    dict[str, str],
    NoDecode,
    BeforeValidator(lambda text: pairs(shlex.split(text) if isinstance(text, str) else text)),
]


class HarnessSettings(EnvironmentSettings):
    """Nothing is required: a key is missed only by the harness that needs it."""

    anthropic_api_key: ApiKey | None = None
    anthropic_base_url: HttpUrl = HttpUrl("https://api.anthropic.com")
    openai_api_key: ApiKey | None = None
    openai_base_url: HttpUrl = OPENAI_URL
    ozflow_model_prices: Prices = {}
    ozflow_model_retries: Annotated[int, Field(ge=0, le=100)] = 4

    ozflow_state_dir: UserPath = user_state_path("ozflow")
    ozflow_session_days: Annotated[float, Field(gt=0, le=10**5)] = 14

    ozflow_sandbox: bool = True
    ozflow_bubblewrap: UserPath | None = None
    ozflow_sandbox_allowed_hosts: Hosts = ()
    ozflow_sandbox_readable: Paths = ()
    ozflow_sandbox_hidden: Paths = ()
    ozflow_sandbox_env: Variables = {}

    def secret_paths(self) -> tuple[Path, ...]:
        """Where this deployment's secrets are. The App key's own setting keeps the key, and not its path."""
        values = list(os.environ.items())
        with suppress(OSError, UnicodeDecodeError):
            values += [
                (name, value or "") for name, value in dotenv_values(".env", encoding="utf-8-sig").items()
            ]
        files = []
        for text in (".env", *(value for name, value in values if name.upper() in _NAME_KEY_FILES)):
            # The value may be the key itself, which is no valid path.
            with suppress(OSError, RuntimeError):
                if (path := Path(text.strip()).expanduser().absolute()).is_file():
                    files.append(path)
        with suppress(RuntimeError):
            files += [Path.home() / name for name in _HOME_SECRETS]
        return (*files, *self.ozflow_sandbox_hidden)


class AgentCommandSettings(HarnessSettings):
    islo_api_key: ApiKey | None = None
    islo_base_url: HttpUrl | None = None
