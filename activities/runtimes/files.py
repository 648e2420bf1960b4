"""Fetches a file that an agent returned, by the handle that its runtime gave it."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from activities.runtimes.oz import OzRuntime
from activities.runtimes.run_folder import LOCAL_HANDLE, read_handle


@dataclass(frozen=True)
class AgentFiles:
    oz: OzRuntime
    state_dir: Path

    async def collect(self, handle: str, limit: int) -> bytes:
        if handle.startswith(LOCAL_HANDLE):
            return await asyncio.to_thread(read_handle, self.state_dir, handle, limit)
        return await self.oz.collect(handle, limit)
