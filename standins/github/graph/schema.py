"""Builds the schema from `schema.graphql`, which leaves out what would be repeated many times."""

import re
from functools import cache
from importlib.resources import files
from string import Template

from graphql import GraphQLObjectType, GraphQLSchema, build_schema

PAGING = "first: Int, last: Int, after: String, before: String"
COMMENT = """
    id: ID! body: String! author: Actor authorAssociation: CommentAuthorAssociation! viewerDidAuthor: Boolean!
    createdAt: DateTime! updatedAt: DateTime! lastEditedAt: DateTime editor: Actor
"""
CONVERSATION = f"""
    fullDatabaseId: BigInt number: Int! title: String! url: URI! repository: Repository!
    closed: Boolean! closedAt: DateTime locked: Boolean!
    labels({PAGING}): LabelConnection
    assignees({PAGING}): UserConnection!
    comments({PAGING}): IssueCommentConnection!
"""
PYTHON_NAMES = {"id": "node_id", "input": "given", "type": "search_type"}


@cache
def subset_schema() -> GraphQLSchema:
    template = Template(files("standins.github.graph").joinpath("schema.graphql").read_text())
    source = template.substitute(PAGING=PAGING, COMMENT=COMMENT, CONVERSATION=CONVERSATION)
    for item in sorted(set(re.findall(r"(\w+)Connection\b", source)) - {"SearchResultItem"}):
        source += f"type {item}Connection {{ nodes: [{item}] pageInfo: PageInfo! totalCount: Int! }}\n"
    schema = build_schema(source)
    for kind in schema.type_map.values():
        if isinstance(kind, GraphQLObjectType) and not kind.name.startswith("__"):
            for field in kind.fields.values():
                for name, argument in field.args.items():
                    argument.out_name = PYTHON_NAMES.get(name) or re.sub("([A-Z])", r"_\1", name).lower()
    return schema
