import httpx
import pytest

from activities.errors import FinalError, TransientError
from activities.github.replies import graphql_data


def reply(kind, *path):
    return httpx.Response(
        200, json={"data": {"kept": 1}, "errors": [{"type": kind, "message": "No.", "path": path}]}
    )


@pytest.mark.parametrize(
    "response",
    [
        reply("FORBIDDEN", "repository", "thread", "review_requests", "nodes", 0, "requestedReviewer"),
        reply("NOT_FOUND", "source"),
    ],
)
def test_a_hidden_item_or_an_optional_field_leaves_the_rest_usable(response):
    assert graphql_data(response, ("source",)) == {"kept": 1}


@pytest.mark.parametrize(
    ("response", "error"),
    [
        (reply("FORBIDDEN", "repository", "thread"), FinalError),
        (reply("RATE_LIMITED"), TransientError),
        (reply("SERVICE_UNAVAILABLE", "repository", "nodes", 0), TransientError),
    ],
)
def test_any_other_error_fails_the_query(response, error):
    with pytest.raises(error):
        graphql_data(response, ("source",))
