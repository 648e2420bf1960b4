import asyncio
import os

import pytest

from standins.github.service import GitHubService


@pytest.fixture(scope="session")
async def github_alone(tmp_path_factory):
    async with GitHubService.start(tmp_path_factory.mktemp("github")) as service:
        yield service


@pytest.fixture
def github(github_alone):
    return github_alone


@pytest.fixture
async def repo(github):
    return await github.create_repo(files={"numbers.txt": "".join(f"{n}\n" for n in range(1, 41))})


@pytest.fixture
def maintainer(github, repo):
    return github.person("maintainer", repo)


@pytest.fixture
def outsider(github, repo):
    return github.person("outsider", repo)


@pytest.fixture
def app(github, repo):
    return github.as_app(repo)


@pytest.fixture
async def pull(maintainer):
    """Pull request 1 changes lines 5 and 30 of numbers.txt, so its hunks span 2-8 and 27-33."""
    numbers = "".join(f"{'changed' if n in (5, 30) else n}\n" for n in range(1, 41))
    await maintainer.commit("topic", {"numbers.txt": numbers})
    return await maintainer.open_pull("topic")


@pytest.fixture
def git(tmp_path):
    """Runs git in a scratch folder, and returns its exit code and all that it printed."""
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}

    async def run(*arguments):
        process = await asyncio.create_subprocess_exec(
            *("git", "-c", "user.name=tester", "-c", "user.email=tester@example.com", *arguments),
            cwd=tmp_path,
            env=env,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output, _ = await process.communicate()
        return process.returncode, output.decode().strip()

    return run
