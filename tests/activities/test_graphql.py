"""What we send to GitHub's GraphQL API, and where."""

import pytest
from graphql import build_schema, parse, validate
from pydantic import SecretStr

from activities.github import documents
from activities.github.app import GitHubApp
from activities.github.connection import graphql_url, site_url


def test_every_document_fits_githubs_own_schema(corpora):
    schema = build_schema((corpora / "github-graphql" / "schema.graphql").read_text(), assume_valid=True)
    faults = {
        name: [error.message for error in validate(schema, parse(text))]
        for name, text in (vars(documents) | {"blobs": documents.blobs(2)}).items()
        if isinstance(text, str) and text.lstrip().startswith(("query ", "mutation "))
    }

    assert {"ISSUE", "PULL", "CHANGE_LABELS"} <= faults.keys()
    assert {name: messages for name, messages in faults.items() if messages} == {}


@pytest.mark.parametrize(
    ("api", "graphql", "site"),
    [
        ("https://api.github.com/", "https://api.github.com/graphql", "https://github.com"),
        ("https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql", "https://acme.ghe.com"),
        ("https://github.example/api/v3", "https://github.example/api/graphql", "https://github.example"),
        (
            "https://api.example:8443/api/v3/",
            "https://api.example:8443/api/graphql",
            "https://api.example:8443",
        ),
    ],
)
async def test_the_graphql_and_git_addresses_follow_the_rest_address(api, graphql, site):
    app = GitHubApp(api, "1", SecretStr("unused"))
    await app.aclose()

    assert (graphql_url(app.api_url), site_url(app.api_url)) == (graphql, site)
