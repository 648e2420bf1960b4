"""A GraphQL request: parsed and validated once per document, and searched for the repository it concerns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

from graphql import (
    DocumentNode,
    FieldNode,
    GraphQLError,
    Visitor,
    get_operation_ast,
    parse,
    validate,
    value_from_ast_untyped,
    visit,
)
from pydantic import BaseModel, Field, ValidationError, field_validator

from standins.github.graph.schema import subset_schema
from standins.github.model import Json, Repo, RepoNode
from standins.github.world import World

REPO_QUALIFIER = re.compile(r"\brepo:(\S+)")


@dataclass(frozen=True)
class Document:
    tree: DocumentNode | None
    errors: list[GraphQLError]
    fields_with_arguments: list[FieldNode]


class _FieldCollector(Visitor):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[FieldNode] = []

    def enter_field(self, node: FieldNode, *_: Any) -> None:
        if node.arguments:
            self.found.append(node)


@lru_cache(maxsize=512)
def _compile(query: str) -> Document:
    try:
        tree = parse(query)
    except GraphQLError as error:
        return Document(None, [error], [])
    collector = _FieldCollector()
    visit(tree, collector)
    return Document(tree, validate(subset_schema(), tree), collector.found)


class GraphRequest(BaseModel):
    query: str
    variables: Json = {}
    operation_name: str | None = Field(default=None, alias="operationName")

    @field_validator("variables", mode="before")
    @classmethod
    def _null_means_none(cls, value: Any) -> Any:
        return value or {}

    @classmethod
    def read(cls, body: bytes) -> Self | None:
        try:
            return cls.model_validate_json(body)
        except ValidationError:
            return None

    @property
    def document(self) -> Document:
        return _compile(self.query)

    @property
    def operation(self) -> str | None:
        """The name that was sent, or else the one in the document."""
        only = get_operation_ast(self.document.tree) if self.document.tree else None
        return self.operation_name or (only.name.value if only and only.name else None)

    @property
    def creates_content(self) -> bool:
        return any(field.name.value == "addComment" for field in self.document.fields_with_arguments)

    def subject(self, world: World) -> Repo | None:
        for field in self.document.fields_with_arguments:
            given = {
                argument.name.value: value_from_ast_untyped(argument.value, self.variables)
                for argument in field.arguments or ()
            }
            if field.name.value == "repository":
                return world.find_repo(f"{given.get('owner')}/{given.get('name')}")
            if field.name.value == "search" and (named := REPO_QUALIFIER.search(str(given.get("query")))):
                return world.find_repo(named[1])
            for text in _strings(given):
                if isinstance(node := world.nodes.get(text), RepoNode | Repo):
                    return node if isinstance(node, Repo) else node.repo
        return None


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
