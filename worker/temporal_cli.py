"""Finds the Temporal CLI, whose development server ozflow embeds, and installs it if need be."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

import platformdirs
import structlog
from filelock import AsyncFileLock
from temporalio.testing import WorkflowEnvironment

CONDA_CLIENTS = ("micromamba", "mamba", "conda")
INSTALL_SECONDS = 900
STAGING_PREFIX = "installing-"
HOW_TO_INSTALL = (
    "Install it with `brew install temporal` or as https://docs.temporal.io/cli describes, "
    "then put it on PATH or set OZFLOW_TEMPORAL_CLI to its path."
)

log = structlog.get_logger()

Installer = Callable[[Path], Awaitable[Path]]
"""Fills an empty folder, and returns the program in it."""


class TemporalCliError(Exception):
    """There is no usable Temporal CLI. The message says what to do."""


async def find_temporal_cli(configured: Path | None, cache_dir: Path | None = None) -> Path:
    """The setting, else PATH, else the cache, which conda-forge or Temporal's own download fills."""
    if configured is not None:
        return _require_executable(configured)
    if on_path := _executable("temporal"):
        return on_path
    cached = (cache_dir or platformdirs.user_cache_path("ozflow")).absolute() / "temporal-cli" / "temporal"
    if not _executable(cached):
        try:
            await _install_once(cached)
        except OSError as error:
            raise TemporalCliError(f"Cannot install the Temporal CLI: {error}. {HOW_TO_INSTALL}") from error
    return cached


def _executable(name: str | Path) -> Path | None:
    found = shutil.which(name)
    return Path(found).absolute() if found else None


def _require_executable(configured: Path) -> Path:
    if found := _executable(configured.expanduser().absolute()) or _executable(configured):
        return found
    raise TemporalCliError(f"OZFLOW_TEMPORAL_CLI is {configured}, which is not an executable file.")


async def _install_once(cached: Path) -> None:
    cached.parent.mkdir(parents=True, exist_ok=True)
    async with AsyncFileLock(cached.with_name("install.lock")):
        if _executable(cached):
            return
        for interrupted in cached.parent.glob(f"{STAGING_PREFIX}*"):
            shutil.rmtree(interrupted, ignore_errors=True)
        failures = []
        for source, installer in _installers().items():
            log.info(
                "Installing the Temporal CLI, once; this can take a minute", source=source, path=str(cached)
            )
            try:
                await _install(installer, cached)
            except (OSError, RuntimeError) as error:
                failures.append(f"\n- {source}: {str(error) or type(error).__name__}")
            else:
                return
    raise TemporalCliError(
        f"The Temporal CLI is not on PATH or in {cached.parent}, and could not be installed. "
        f"{HOW_TO_INSTALL}\nTried:{''.join(failures)}"
    )


def _installers() -> dict[str, Installer]:
    from_conda: dict[str, Installer] = {
        f"conda-forge, with {name}": partial(_install_from_conda_forge, client)
        for name in CONDA_CLIENTS
        if (client := _executable(name))
    }
    return {**from_conda, "Temporal's own download": _download_with_sdk}


async def _install(installer: Installer, cached: Path) -> None:
    """The program is one self-contained file, so a rename publishes all of it or nothing."""
    with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=cached.parent) as staging:
        async with asyncio.timeout(INSTALL_SECONDS):
            program = await installer(Path(staging))
            await _run(program, "--version")
        program.replace(cached)


async def _install_from_conda_forge(client: Path, staging: Path) -> Path:
    prefix = staging / "environment"
    channel = ("--override-channels", "--channel", "conda-forge")
    await _run(client, "create", "--yes", "--quiet", "--prefix", prefix, *channel, "temporalio-cli")
    return prefix / "bin" / "temporal"


async def _download_with_sdk(staging: Path) -> Path:
    # The SDK downloads the program only on the way to starting a server.
    environment = await WorkflowEnvironment.start_local(
        download_dest_dir=os.fspath(staging),
        dev_server_log_level="never",
        dev_server_startup_timeout=timedelta(minutes=1),
        dev_server_extra_args=["--dynamic-config-value", "frontend.enableServerVersionCheck=false"],
    )
    await environment.shutdown()
    return _downloaded_program(staging)


def _downloaded_program(staging: Path) -> Path:
    for candidate in staging.iterdir():
        if _executable(candidate):
            return candidate
    raise RuntimeError("the download held no program")


async def _run(program: Path, *arguments: str | Path) -> None:
    process = await asyncio.create_subprocess_exec(
        program, *arguments, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode != 0:
        ending = output.decode(errors="replace").strip()[-500:]
        raise RuntimeError(f"{program.name} exited with status {process.returncode}: {ending}")
