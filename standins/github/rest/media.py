"""Bodies that are not JSON: diffs, patches and Base64."""

import base64

from starlette.responses import Response

from standins.github.diffs import Diff
from standins.github.errors import GitHubError
from standins.github.model import Repo

MAX_DIFF_FILES = 300
MAX_DIFF_LINES = 20_000


def diff_response(diff: Diff) -> Response:
    for unit, size, limit in (
        ("files", len(diff.files), MAX_DIFF_FILES),
        ("lines", diff.text.count("\n"), MAX_DIFF_LINES),
    ):
        if size > limit:
            raise GitHubError(
                406,
                f"Sorry, the diff exceeded the maximum number of {unit} ({limit})",
                [{"resource": "PullRequest", "field": "diff", "code": "too_large"}],
            )
    return Response(diff.text, media_type="application/vnd.github.diff; charset=utf-8")


async def patch_response(repo: Repo, head: str, *excluded: str) -> Response:
    patches = await repo.git.patches(head, *excluded)
    return Response(patches, media_type="application/vnd.github.patch; charset=utf-8")


def from_base64(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise GitHubError(422, "content is not valid Base64") from None
