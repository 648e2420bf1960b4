"""Finds an issue or pull request by name, where no webhook has said what it is."""

from activities.errors import FinalError
from activities.github import documents
from activities.github.client import RepositoryClient
from activities.github.connection import Connection
from activities.github.replies import unless_gone
from domain.events import Subject


async def find_subject(connection: Connection, repo: str, number: int) -> Subject:
    installation = await unless_gone(connection.installation_of(repo))
    if installation is None:
        raise FinalError(f"The App is not installed on {repo}.")
    unknown = Subject(installation_id=installation, repo_id=0, repo=repo, number=number, is_pull=False)
    reply = await unless_gone(RepositoryClient(connection, unknown).query(documents.SUBJECT, number=number))
    if reply is None:
        raise FinalError(f"{unknown} does not exist, or these credentials cannot see it.")
    found = reply["repository"]
    is_pull = found["issueOrPullRequest"]["__typename"] == "PullRequest"
    return unknown.model_copy(
        update={"repo_id": found["databaseId"], "repo": found["nameWithOwner"], "is_pull": is_pull}
    )
