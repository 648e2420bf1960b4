"""Warp's Oz as a runtime."""

import base64
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import httpx
from warp_platform_sdk import APIStatusError, AsyncWarpClient, omit
from warp_platform_sdk.types import AgentConfigSnapshotParam
from warp_platform_sdk.types.agent_run_params import Attachment

from activities.errors import FinalError, TransientError
from activities.runtimes.oz_replies import OzRun, RunPage, oz_errors, tagged
from domain.events import Request, Role
from domain.jobs import Job
from domain.prompts import Assignment, oz_prompt
from domain.waiting import AgentStatus
from settings.models import AgentSettings

_ATTACHMENT_BYTES = 10 * 1024 * 1024
_CLOCK_SKEW = timedelta(minutes=5)


class OzRuntime:
    def __init__(self, settings: AgentSettings) -> None:
        self._settings = settings
        # The SDK would repeat a create on a 5xx, and so start a second paid run.
        self._oz = AsyncWarpClient(
            api_key=settings.warp_api_key.get_secret_value() if settings.warp_api_key else "none",
            base_url=str(settings.warp_api_base_url),
            max_retries=0,
            timeout=httpx.Timeout(30, connect=5),
        )
        # The SDK imports its resources on first use, which would otherwise stall the first run.
        self._oz.agent.runs.with_raw_response  # noqa: B018
        # Signed links lead to other hosts, which must not see our key.
        self._downloads = httpx.AsyncClient(timeout=httpx.Timeout(30, connect=5), follow_redirects=True)

    async def aclose(self) -> None:
        await self._oz.close()
        await self._downloads.aclose()

    async def start(self, request: Request, job: Job, work: Assignment) -> str:
        """A transient error leaves open whether the run started."""
        if work.earlier and work.earlier.conversation:
            # Whatever else Oz objects to, it will say again.
            with suppress(FinalError):
                return await self._create(request, job, work, work.earlier.conversation)
        return await self._create(request, job, work, None)

    async def _create(self, request: Request, job: Job, work: Assignment, conversation: str | None) -> str:
        with oz_errors("start a run"):
            reply = await self._oz.agent.run(
                prompt=oz_prompt(work, resumed=conversation is not None),
                title=tagged(work.title, request.run_id),
                team=True,
                conversation_id=conversation or omit,
                config=self._config(request.role, job),
                attachments=[_attachment(name, text) for name, text in work.attachments.items()],
            )
        return reply.run_id

    async def find(self, request: Request, since: datetime) -> list[str]:
        runs = await self._list(name=request.role.long_name, created_after=since - _CLOCK_SKEW)
        return [
            run.run_id for run in sorted(runs, key=lambda run: run.created_at) if run.owner == request.run_id
        ]

    async def changed_since(self, moment: datetime) -> list[OzRun]:
        return await self._list(updated_after=moment)

    async def status(self, agent_id: str) -> AgentStatus:
        with oz_errors("report on the run"):
            reply = await self._oz.agent.runs.with_raw_response.retrieve(agent_id)
        return OzRun.model_validate_json(await reply.read()).as_status()

    async def collect(self, handle: str, limit: int) -> bytes:
        with oz_errors("locate the result"):
            reply = await self._oz.agent.with_raw_response.get_artifact(handle)
        content = bytearray()
        try:
            async with self._downloads.stream(
                "GET", reply.http_response.json()["data"]["download_url"]
            ) as file:
                # An expired link is worth a retry too, since that asks for a new one.
                if not file.is_success:
                    raise TransientError(
                        f"Downloading the agent's result was answered with {file.status_code}."
                    )
                async for chunk in file.aiter_bytes():
                    content += chunk
                    if len(content) > limit:
                        raise FinalError(f"The agent's result is larger than {limit // 1_000_000} MB.")
        except httpx.RequestError as error:
            raise TransientError(f"Downloading the agent's result failed ({type(error).__name__}).") from None
        return bytes(content)

    async def cancel(self, agent_id: str) -> None:
        with oz_errors("cancel the run"):
            try:
                await self._oz.agent.runs.cancel(agent_id)
            except APIStatusError as error:
                # 400 says that the run has ended, and 409 that it cannot be cancelled yet.
                if error.status_code == 409:
                    raise TransientError(
                        "The Oz run is still starting and cannot be cancelled yet."
                    ) from None
                if error.status_code not in (400, 404):
                    raise

    def _config(self, role: Role, job: Job) -> AgentConfigSnapshotParam:
        settings = self._settings
        read_only = settings.warp_review_triage_environment_id if role in (Role.TRIAGE, Role.REVIEW) else None
        config: AgentConfigSnapshotParam = {
            "name": role.long_name,
            "environment_id": read_only or settings.warp_environment_id or "",
            "computer_use_enabled": role is Role.VERIFY,
        }
        if job.model:
            config["model_id"] = job.model
        if access := settings.warp_session_sharing_public_access:
            config["session_sharing"] = {"public_access": access}
        return config

    async def _list(self, **filters: Any) -> list[OzRun]:
        runs: list[OzRun] = []
        while True:
            # Creation time never changes, so no run can slip between two pages.
            with oz_errors("list runs"):
                reply = await self._oz.agent.runs.with_raw_response.list(
                    limit=500, sort_by="created_at", **filters
                )
            page = RunPage.model_validate_json(await reply.read())
            runs += page.runs or ()
            if not (page.page_info.has_next_page and page.page_info.next_cursor):
                return runs
            filters["cursor"] = page.page_info.next_cursor


def _attachment(name: str, text: str) -> Attachment:
    content = text.encode(errors="replace")
    if len(content) > _ATTACHMENT_BYTES:
        raise FinalError(f"`{name}` would be {len(content) // 2**20} MiB, and Oz takes at most 10 MiB.")
    kind = "application/json" if name.endswith(".json") else "text/plain"
    return {"file_name": name, "mime_type": kind, "data": base64.b64encode(content).decode()}
