"""Every GraphQL document that we send. Aliases give the replies the field names of our own models."""

import json

from domain.repository.files import ISSUE_FILES, PULL_FILES, TEMPLATE_FOLDER

_SHARED = """
fragment Who on Actor { login type: __typename }
fragment Text on Blob { text isTruncated }
fragment Tag on Label { node_id: id name color description }
fragment Said on Comment { node_id: id body created_at: createdAt author { ...Who } }
"""
_THREAD = """
    ...Said number title url state
    labels(first: 100) { nodes { ...Tag } }
    assignees(first: 10) { nodes { login } }
    comments(last: 100) { nodes { ...Said id: fullDatabaseId } }
    all_comments: comments(last: 1) { totalCount }
"""
_REPOSITORY = (
    "id: databaseId name: nameWithOwner archived: isArchived defaultBranchRef { name target { oid } }"
)
_LABEL_PAGE = "nodes { ...Tag } pageInfo { hasNextPage endCursor }"
_SUBJECT = "$owner: String!, $name: String!, $number: Int!, $source: ID!, $hasSource: Boolean!"
_SOURCE = "source: node(id: $source) @include(if: $hasSource) { ...Said }"


def _files(paths: tuple[str, ...]) -> str:
    return "\n".join(
        f"file{index}: object(expression: {json.dumps(f'HEAD:{path}')}) {{ ...Text }}"
        for index, path in enumerate(paths)
    )


ISSUE = f"""
query ReadIssue({_SUBJECT}) {{
  {_SOURCE}
  repository(owner: $owner, name: $name) {{
    {_REPOSITORY}
    {_files(ISSUE_FILES)}
    templates: object(expression: "HEAD:{TEMPLATE_FOLDER}") {{
      ... on Tree {{ entries {{ name object {{ ...Text }} }} }}
    }}
    label_page: labels(first: 100) {{ {_LABEL_PAGE} }}
    thread: issue(number: $number) {{
      {_THREAD}
      label_history: timelineItems(last: 100, itemTypes: [LABELED_EVENT, UNLABELED_EVENT]) {{
        nodes {{
          __typename
          ... on LabeledEvent {{ actor {{ ...Who }} label {{ name }} }}
          ... on UnlabeledEvent {{ actor {{ ...Who }} label {{ name }} }}
        }}
      }}
    }}
  }}
}}
{_SHARED}"""

PULL = f"""
query ReadPull({_SUBJECT}, $approved: String!) {{
  {_SOURCE}
  repository(owner: $owner, name: $name) {{
    {_REPOSITORY}
    {_files(PULL_FILES)}
    specs: object(expression: "HEAD:specs") {{ ... on Tree {{ entries {{ name }} }} }}
    approved_pulls: pullRequests(last: 100, states: [OPEN], labels: [$approved]) {{
      nodes {{ number head: headRefOid head_branch: headRefName from_fork: isCrossRepository }}
    }}
    thread: pullRequest(number: $number) {{
      {_THREAD}
      draft: isDraft head: headRefOid head_branch: headRefName base: baseRefOid base_branch: baseRefName
      changed_files: changedFiles
      review_requests: reviewRequests(first: 30) {{
        nodes {{ requestedReviewer {{ ...Who }} }}
      }}
      reviews(last: 100) {{ nodes {{ id: fullDatabaseId state author {{ ...Who }} }} }}
      closes: closingIssuesReferences(first: 20) {{
        nodes {{ number repository {{ databaseId }} assignees(first: 10) {{ nodes {{ login }} }} }}
      }}
    }}
  }}
}}
{_SHARED}"""

MORE_LABELS = f"""
query ReadLabels($owner: String!, $name: String!, $after: String!) {{
  repository(owner: $owner, name: $name) {{
    label_page: labels(first: 100, after: $after) {{ {_LABEL_PAGE} }}
  }}
}}
fragment Tag on Label {{ node_id: id name color description }}
"""

SPEC = """
query ReadSpec($owner: String!, $name: String!, $product: String!, $tech: String!) {
  repository(owner: $owner, name: $name) {
    product: object(expression: $product) { ... on Blob { text } }
    tech: object(expression: $tech) { ... on Blob { text } }
  }
}
"""

SIMILAR_ISSUES = """
query FindSimilar($owner: String!, $name: String!, $any: String!, $all: String!, $search: Boolean!) {
  any: search(query: $any, type: ISSUE, first: 50) @include(if: $search) { nodes { ...Earlier } }
  all: search(query: $all, type: ISSUE, first: 20) @include(if: $search) { nodes { ...Earlier } }
  repository(owner: $owner, name: $name) {
    issues(first: 50, orderBy: {field: CREATED_AT, direction: DESC}) { nodes { ...Earlier } }
  }
}
fragment Earlier on Issue { number title body state state_reason: stateReason repository { databaseId } }
"""

CHANGE_LABELS = """
mutation ChangeLabels($thread: ID!, $add: [ID!]!, $adds: Boolean!, $remove: [ID!]!, $removes: Boolean!) {
  addLabelsToLabelable(input: {labelableId: $thread, labelIds: $add}) @include(if: $adds) { __typename }
  removeLabelsFromLabelable(input: {labelableId: $thread, labelIds: $remove}) @include(if: $removes) {
    __typename
  }
}
"""

REPLACE_COMMENT = """
mutation ReplaceComment($thread: ID!, $body: String!, $old: ID!) {
  addComment(input: {subjectId: $thread, body: $body}) { commentEdge { node { url } } }
  removed: deleteIssueComment(input: {id: $old}) { __typename }
}
"""
