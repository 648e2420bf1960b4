"""The GraphQL API: a subset of GitHub's schema, really executed."""
