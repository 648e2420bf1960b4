import asyncio
import shutil
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from structlog.testing import capture_logs
from temporalio.testing import WorkflowEnvironment

from worker.temporal_cli import TemporalCliError, find_temporal_cli

WORKING_CONDA = f"""
echo "$@" >> "$0.calls"
{shutil.which("mkdir")} -p "$5/bin"
printf '#!/bin/sh\\n# from conda\\n' > "$5/bin/temporal"
{shutil.which("chmod")} +x "$5/bin/temporal"
"""


def program(path: Path, script: str = "") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


@pytest.fixture(autouse=True)
def on_path(tmp_path, monkeypatch) -> Path:
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "bin"


@pytest.fixture(autouse=True)
def download(monkeypatch) -> AsyncMock:
    def start_local(download_dest_dir: str, **_: object) -> SimpleNamespace:
        program(Path(download_dest_dir, "temporal-cli-sdk-python-1.38.0"), "# downloaded")
        return SimpleNamespace(shutdown=AsyncMock())

    substitute = AsyncMock(side_effect=start_local)
    monkeypatch.setattr(WorkflowEnvironment, "start_local", substitute)
    return substitute


@pytest.fixture
def cache(tmp_path) -> Path:
    return tmp_path / "cache"


async def test_the_setting_comes_before_path_and_path_before_the_cache(tmp_path, on_path, cache):
    cached = program(cache / "temporal-cli" / "temporal")
    assert await find_temporal_cli(None, cache) == cached
    found = program(on_path / "temporal")
    assert await find_temporal_cli(None, cache) == found
    configured = program(tmp_path / "mine")
    assert await find_temporal_cli(configured, cache) == configured


@pytest.mark.parametrize("name", ["missing", "plain-file", "bin"])
async def test_a_setting_that_is_no_program_is_an_error(tmp_path, on_path, cache, name):
    program(on_path / "temporal")
    (tmp_path / "plain-file").touch()
    with pytest.raises(
        TemporalCliError, match=f"OZFLOW_TEMPORAL_CLI is .*{name}, which is not an executable"
    ):
        await find_temporal_cli(tmp_path / name, cache)


@pytest.mark.parametrize("client", ["micromamba", "mamba", "conda"])
async def test_callers_at_once_share_one_install_from_conda_forge(on_path, cache, download, client):
    program(on_path / client, WORKING_CONDA)
    with capture_logs() as logs:
        [cli] = set(await asyncio.gather(*(find_temporal_cli(None, cache) for _ in range(3))))

    assert "from conda" in cli.read_text()
    [call] = (on_path / f"{client}.calls").read_text().splitlines()
    assert call.endswith("--override-channels --channel conda-forge temporalio-cli")
    assert len(logs) == 1
    download.assert_not_called()


async def test_without_conda_the_download_is_kept(cache, download):
    for _ in range(2):
        assert "downloaded" in (await find_temporal_cli(None, cache)).read_text()
    download.assert_called_once()


@pytest.mark.parametrize("ending", ["exit 1", 'echo "exit 1" >> "$5/bin/temporal"'])
async def test_a_failed_or_broken_conda_install_gives_way_to_the_download(on_path, cache, ending):
    program(on_path / "conda", WORKING_CONDA + ending)
    assert "downloaded" in (await find_temporal_cli(None, cache)).read_text()


async def test_what_an_interrupted_install_left_is_removed_and_never_used(cache):
    left = program(cache / "temporal-cli" / "installing-old" / "environment" / "bin" / "temporal")
    assert "downloaded" in (await find_temporal_cli(None, cache)).read_text()
    assert not left.exists()


async def test_the_error_says_how_to_install_and_what_was_tried(on_path, cache, download):
    program(on_path / "mamba", "echo no such package; exit 3")
    download.side_effect = RuntimeError("no network")
    with pytest.raises(TemporalCliError) as caught:
        await find_temporal_cli(None, cache)
    for part in ("brew install temporal", "OZFLOW_TEMPORAL_CLI", "status 3: no such package", "no network"):
        assert part in str(caught.value)


async def test_a_cache_that_cannot_be_written_is_explained(cache):
    cache.touch()
    with pytest.raises(TemporalCliError, match="Cannot install the Temporal CLI"):
        await find_temporal_cli(None, cache)
