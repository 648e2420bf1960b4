"""What `POST /agent/runs` accepts."""

import base64
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from standins.agent.task import Task

MAX_ATTACHMENT_BYTES = 10 * 1024 * 1024
MAX_METADATA_VALUE_BYTES = 256
GENERATED_TITLE_LENGTH = 60


def _decode_attachment(encoded: object) -> bytes:
    if not isinstance(encoded, str):
        raise ValueError("must be a base64 string")
    return base64.b64decode(encoded, validate=True)


def _check_metadata_value(value: str) -> str:
    if "\0" in value or len(value.encode()) > MAX_METADATA_VALUE_BYTES:
        raise ValueError(f"must be at most {MAX_METADATA_VALUE_BYTES} bytes, without NUL")
    return value


MetadataKey = Annotated[str, Field(pattern=r"^[a-zA-Z0-9._-]{1,64}$")]
MetadataValue = Annotated[str, AfterValidator(_check_metadata_value)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Attachment(_Strict):
    file_name: str = Field(min_length=1)
    mime_type: str = Field(pattern=r"^[\w.+-]+/[\w.+-]+")
    data: Annotated[bytes, Field(max_length=MAX_ATTACHMENT_BYTES), BeforeValidator(_decode_attachment)]


class Harness(_Strict):
    type: Literal["oz", "claude", "gemini", "codex"] = "oz"
    model_id: str = ""
    reasoning_level: str = ""


class HarnessAuthSecrets(_Strict):
    claude_auth_secret_name: str = ""
    codex_auth_secret_name: str = ""


class SessionSharing(_Strict):
    public_access: Literal["VIEWER", "EDITOR"] | None = None


class SecretReference(_Strict):
    name: str


class AgentConfig(_Strict):
    base_prompt: str = ""
    computer_use_enabled: bool = True
    computer_use_model_id: str = ""
    credential_strategy: Literal["CREATOR", "EXECUTOR"] | None = None
    environment_id: str = Field(default="", pattern=r"^[A-Za-z0-9]{22}$")
    harness: Harness = Harness()
    harness_auth_secrets: HarnessAuthSecrets = HarnessAuthSecrets()
    idle_timeout_minutes: int = Field(default=10, ge=1, le=60)
    inference_providers: dict[str, Any] = {}
    mcp_servers: dict[str, dict[str, Any]] = {}
    memory_stores: list[dict[str, Any]] = []
    model_id: str = ""
    name: str = ""
    runner_id: str = ""
    secrets: list[SecretReference] = []
    session_sharing: SessionSharing = SessionSharing()
    skill_spec: str = ""
    skills: list[str] = []
    worker_host: str = ""

    @model_validator(mode="after")
    def _names_skills_one_way(self) -> Self:
        if self.skill_spec and self.skills:
            raise ValueError("skill_spec and skills exclude each other")
        return self


class CreateRequest(_Strict):
    agent_identity_uid: str = ""
    attachments: list[Attachment] = Field(default=[], max_length=5)
    config: AgentConfig = AgentConfig()
    conversation_id: str = ""
    interactive: bool = False
    metadata: dict[MetadataKey, MetadataValue] = Field(default={}, max_length=20)
    mode: Literal["normal", "plan", "orchestrate"] = "normal"
    on_behalf_of: str = ""
    parent_run_id: str = ""
    prompt: str = ""
    skill: str = ""
    team: bool = True
    title: str = ""

    @model_validator(mode="after")
    def _is_runnable(self) -> Self:
        names_a_skill = self.skill or self.config.skill_spec or self.config.skills
        if not (self.prompt.strip() or names_a_skill or self.conversation_id):
            raise ValueError("a prompt, a skill or a conversation_id is required")
        if len({attachment.file_name for attachment in self.attachments}) < len(self.attachments):
            raise ValueError("attachments must have different file names")
        return self

    def task(self) -> Task:
        return Task(
            name=self.config.name,
            title=self.title or self.prompt[:GENERATED_TITLE_LENGTH] or "Untitled run",
            prompt=self.prompt,
            attachments={attachment.file_name: attachment.data for attachment in self.attachments},
        )
