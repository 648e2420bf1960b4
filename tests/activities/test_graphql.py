"""What we send to GitHub's GraphQL API, and where."""

import pytest
from graphql import build_schema, parse, validate
from pydantic import SecretStr

from activities.github import documents
from activities.github.app import GitHubApp, graphql_url


def test_every_document_fits_githubs_own_schema(corpora):
    schema = build_schema((corpora / "github-graphql" / "schema.graphql").read_text(), assume_valid=True)
    faults = {
        name: [error.message for error in validate(schema, parse(text))]
        for name, text in vars(documents).items()
        if isinstance(text, str) and text.lstrip().startswith(("query ", "mutation "))
    }

    assert {"ISSUE", "PULL", "CHANGE_LABELS"} <= faults.keys()
    assert {name: messages for name, messages in faults.items() if messages} == {}


@pytest.mark.parametrize(
    ("api", "graphql"),
    [
        ("https://api.github.com/", "https://api.github.com/graphql"),
        ("https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql"),
        ("https://github.example/api/v3", "https://github.example/api/graphql"),
        ("https://github.example:8443/api/v3/", "https://github.example:8443/api/graphql"),
    ],
)
async def test_the_graphql_address_follows_the_rest_address(api, graphql):
    app = GitHubApp(api, "1", SecretStr("unused"))
    await app.aclose()

    assert graphql_url(app.api_url) == graphql
