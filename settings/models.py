"""Every setting, by the name of its environment variable. oz-for-oss's variables keep their names."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal, Self

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from pydantic import AfterValidator, BeforeValidator, DirectoryPath, Field, FilePath, HttpUrl, SecretStr
from pydantic_settings import NoDecode

from domain.jobs import JobChoice, RuntimeName
from domain.names import Names, TriggerLabels
from domain.people import BOT_SUFFIX, login_key
from domain.waiting import Timings
from settings.harness import HarnessSettings, expanded, pairs, words
from settings.source import EnvironmentSettings

_LABELS, _TIMINGS = TriggerLabels(), Timings()


def _private_key(setting: SecretStr) -> SecretStr:
    text = setting.get_secret_value()
    try:
        pem = (
            text.replace("\\n", "\n") if "-----BEGIN" in text else expanded(Path(text)).read_text("utf-8-sig")
        )
        key = load_pem_private_key(pem.encode(), None, unsafe_skip_rsa_key_validation=True)
    except (OSError, ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise ValueError("must be the App's private key as PEM text, or the path of its .pem file")
    return SecretStr(pem)


def _sharing(word: str) -> str | None:
    return None if word.upper() in ("NONE", "OFF", "DISABLED", "FALSE", "0") else word.upper()


Port = Annotated[int, Field(ge=1, le=65535)]
Seconds = Annotated[float, Field(gt=0, le=10**8)]
PrivateKey = Annotated[SecretStr, AfterValidator(_private_key)]
AppId = Annotated[str, Field(pattern=r"^(\d+|Iv[\w.]+)$")]
Handle = Annotated[
    str,
    Field(pattern=r"^[\w-]+$"),
    BeforeValidator(lambda login: login.removeprefix("@").removesuffix(BOT_SUFFIX)),
]
Address = Annotated[str, Field(pattern=r"^[^/\s]+:\d+$")]

Harnesses = Annotated[
    tuple[RuntimeName, ...], NoDecode, BeforeValidator(lambda text: [word.lower() for word in words(text)])
]
Choice = Annotated[JobChoice, NoDecode, BeforeValidator(lambda text: pairs(words(text)))]


class Settings(EnvironmentSettings):
    """What the gateway and the worker share."""

    github_api_base_url: HttpUrl = HttpUrl("https://api.github.com")
    oz_github_app_id: AppId | None = None
    oz_github_app_private_key: PrivateKey | None = None
    gh_app_slug: Handle | None = None

    ozflow_handle: Handle = Names().handle
    ozflow_allowed_bots: str = ""
    ozflow_label_ready_to_spec: str = _LABELS.ready_to_spec
    ozflow_label_ready_to_implement: str = _LABELS.ready_to_implement
    ozflow_label_plan_approved: str = _LABELS.plan_approved
    ozflow_label_review: str = _LABELS.review
    ozflow_label_auto_implement: str = _LABELS.auto_implement
    ozflow_label_needs_info: str = _LABELS.needs_info
    ozflow_log_format: Annotated[Literal["text", "json"], BeforeValidator(str.lower)] = "text"

    temporal_address: Address | None = None
    temporal_namespace: str = "default"
    temporal_api_key: SecretStr | None = None
    temporal_tls: bool | None = None
    temporal_tls_client_cert_path: FilePath | None = None
    temporal_tls_client_key_path: FilePath | None = None
    temporal_tls_server_ca_cert_path: FilePath | None = None
    temporal_tls_server_name: str | None = None
    ozflow_task_queue: str = "ozflow"

    @property
    def names(self) -> Names:
        labels = {name: getattr(self, f"ozflow_label_{name}") for name in TriggerLabels.model_fields}
        bots = self.ozflow_allowed_bots.replace(",", " ").split()
        return Names(
            handle=self.ozflow_handle,
            app_slug=self.gh_app_slug,
            labels=TriggerLabels(**labels),
            allowed_bots=frozenset(login_key(bot).removesuffix(BOT_SUFFIX) + BOT_SUFFIX for bot in bots),
        )

    @property
    def secrets(self) -> list[str]:
        return [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]


class GatewaySettings(Settings):
    oz_github_webhook_secret: SecretStr
    ozflow_host: str = "127.0.0.1"
    ozflow_port: Port = 8000


class AgentSettings(Settings, HarnessSettings):
    """What it takes to run roles, in a worker or by hand."""

    warp_api_key: SecretStr | None = None
    warp_api_base_url: HttpUrl = HttpUrl("https://app.warp.dev/api/v1")
    warp_environment_id: str | None = None
    warp_review_triage_environment_id: str | None = None
    warp_agent_model: str | None = None
    warp_session_sharing_public_access: Annotated[
        Literal["VIEWER", "EDITOR"] | None, BeforeValidator(lambda word: word and _sharing(word))
    ] = None

    ozflow_git_cache_megabytes: Annotated[int, Field(ge=0)] = 2000

    ozflow_skills_dir: Annotated[DirectoryPath, BeforeValidator(lambda path: expanded(Path(path)))] | None = (
        None
    )
    ozflow_job: Choice = JobChoice()
    ozflow_job_triage: Choice = JobChoice()
    ozflow_job_spec: Choice = JobChoice()
    ozflow_job_implement: Choice = JobChoice()
    ozflow_job_review: Choice = JobChoice()
    ozflow_job_respond: Choice = JobChoice()
    ozflow_job_verify: Choice = JobChoice()
    ozflow_allowed_harnesses: Harnesses = ()
    ozflow_allowed_models: Annotated[tuple[str, ...], NoDecode, BeforeValidator(words)] = ()
    ozflow_agents_at_once: Annotated[int, Field(ge=1)] = 4

    oz_in_flight_max_age_seconds: Seconds | None = None
    oz_in_flight_max_attempts: Annotated[int, Field(gt=0, le=10**6)] | None = None
    ozflow_first_poll_seconds: Seconds = _TIMINGS.first_poll.total_seconds()
    ozflow_result_grace_seconds: Seconds = _TIMINGS.result_grace.total_seconds()
    ozflow_dispatch_settle_seconds: Seconds = _TIMINGS.dispatch_settle.total_seconds()

    @property
    def job_for_every_role(self) -> JobChoice:
        # oz-for-oss spent one attempt a minute.
        limits = [self.oz_in_flight_max_age_seconds, 60 * (self.oz_in_flight_max_attempts or 0)]
        return JobChoice(timeout_seconds=min(filter(None, limits), default=None)).then(self.ozflow_job)

    @property
    def timings(self) -> Timings:
        return Timings(
            first_poll=timedelta(seconds=self.ozflow_first_poll_seconds),
            result_grace=timedelta(seconds=self.ozflow_result_grace_seconds),
            dispatch_settle=timedelta(seconds=self.ozflow_dispatch_settle_seconds),
        )


class WorkerSettings(AgentSettings):
    oz_github_app_id: AppId
    oz_github_app_private_key: PrivateKey


class EmbeddedSettings(Settings):
    ozflow_temporal_cli: Path | None = None
    ozflow_temporal_port: Port = 7233
    ozflow_temporal_ui_port: Port = 8233

    def for_embedded_temporal(self) -> Self:
        """A namespace, key or certificate meant for a cluster does not apply."""
        defaults = {
            name: field.default
            for name, field in Settings.model_fields.items()
            if name.startswith("temporal_")
        }
        return self.model_copy(update=defaults)


class ServeSettings(WorkerSettings, GatewaySettings, EmbeddedSettings):
    pass


class RunSettings(AgentSettings, EmbeddedSettings):
    github_token: SecretStr | None = None


class ClusterGatewaySettings(GatewaySettings):
    temporal_address: Address


class ClusterWorkerSettings(WorkerSettings):
    temporal_address: Address
