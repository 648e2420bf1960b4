"""Every GraphQL document that we send. Aliases give the replies the field names of our own models."""

import json
import re

from domain.repository.files import ISSUE_FILES, PULL_FILES, SKILL_FOLDER, TEMPLATE_FOLDER, VERIFY_GUIDES

_FRAGMENTS = {
    "Who": "on Actor { login type: __typename ... on User { id: databaseId } }",
    "Text": "on Blob { oid text isTruncated }",
    "Tag": "on Label { node_id: id name color description }",
    "Said": """on Comment {
        node_id: id body created_at: createdAt edited_at: lastEditedAt association: authorAssociation
        author { ...Who } editor { ...Who }
    }""",
    "Labelled": "on LabeledEvent { kind: __typename at: createdAt actor { ...Who } label { name } }",
    "Unlabelled": "on UnlabeledEvent { kind: __typename at: createdAt actor { ...Who } label { name } }",
    "Renamed": "on RenamedTitleEvent { at: createdAt actor { ...Who } }",
    "Linked": """on Issue {
        number repository { databaseId } labels(first: 100) { nodes { name } }
        assignees(first: 10) { nodes { login } }
    }""",
    "Earlier": "on Issue { number title body state state_reason: stateReason repository { databaseId } }",
    "Related": """on PullRequest {
        number state body repository { databaseId } author { ...Who } editor { ...Who }
        head: headRefOid head_branch: headRefName headRef { name } from_fork: isCrossRepository
        labels(first: 50) { nodes { name } }
        files(first: 100) { nodes { path } }
        label_history: timelineItems(last: 50, itemTypes: [LABELED_EVENT]) { nodes { ...Labelled } }
        renames: timelineItems(last: 10, itemTypes: [RENAMED_TITLE_EVENT]) { nodes { ...Renamed } }
    }""",
}


def _document(operation: str) -> str:
    """With the fragments that it uses and no others, since an unused one is an error."""
    used: list[str] = re.findall(r"\.\.\.(\w+)", operation)
    for name in used:
        used += re.findall(r"\.\.\.(\w+)", _FRAGMENTS[name])
    return "\n".join([operation, *(f"fragment {name} {_FRAGMENTS[name]}" for name in dict.fromkeys(used))])


def _on_repository(name: str, variables: str, fields: str, beside: str = "") -> str:
    return _document(
        f"query {name}($owner: String!, $name: String! {variables}) {{\n"
        f"  {beside}\n  repository(owner: $owner, name: $name) {{ {fields} }}\n}}"
    )


def _files(paths: tuple[str, ...]) -> str:
    return "\n".join(
        f"file{index}: object(expression: {json.dumps(f'HEAD:{path}')}) {{ ...Text }}"
        for index, path in enumerate(paths)
    )


_COMMENTS = """
    comments(last: 100) { nodes { ...Said id: fullDatabaseId } }
    all_comments: comments(last: 1) { totalCount }
"""
_THREAD = f"""
    ...Said number title url state {_COMMENTS}
    labels(first: 100) {{ nodes {{ ...Tag }} }}
    assignees(first: 10) {{ nodes {{ login }} }}
"""
_REPOSITORY = """
    id: databaseId name: nameWithOwner url archived: isArchived wants_sign_off: webCommitSignoffRequired
    defaultBranchRef { name target { oid } }
    specs: object(expression: "HEAD:specs") { ... on Tree { entries { name } } }
"""
_PAGE = "pageInfo { hasNextPage endCursor }"
_SUBJECT = "$number: Int!, $source: ID!, $hasSource: Boolean!"
_SOURCE = "source: node(id: $source) @include(if: $hasSource) { ...Said }"

ISSUE = _on_repository(
    "ReadIssue",
    _SUBJECT,
    f"""
    {_REPOSITORY} {_files(ISSUE_FILES)}
    templates: object(expression: "HEAD:{TEMPLATE_FOLDER}") {{
      ... on Tree {{ entries {{ name object {{ ...Text }} }} }}
    }}
    label_page: labels(first: 100) {{ nodes {{ ...Tag }} {_PAGE} }}
    thread: issue(number: $number) {{
      {_THREAD}
      label_history: timelineItems(last: 100, itemTypes: [LABELED_EVENT, UNLABELED_EVENT]) {{
        nodes {{ ...Labelled ...Unlabelled }}
      }}
    }}
    """,
    _SOURCE,
)

PULL = _on_repository(
    "ReadPull",
    f"{_SUBJECT}, $approved: String!, $specBranch: String!, "
    "$spec0: String!, $spec1: String!, $spec2: String!, $spec3: String!",
    f"""
    {_REPOSITORY} {_files(PULL_FILES)}
    spec_branch: ref(qualifiedName: $specBranch) {{ target {{ oid }} }}
    {" ".join(f"spec{index}: object(expression: $spec{index}) {{ ...Text }}" for index in range(4))}
    approved_pulls: pullRequests(last: 100, states: [OPEN], labels: [$approved]) {{
      nodes {{
        number body head_branch: headRefName from_fork: isCrossRepository
        files(first: 20) {{ nodes {{ path }} }}
      }}
    }}
    thread: pullRequest(number: $number) {{
      {_THREAD}
      draft: isDraft head: headRefOid head_branch: headRefName base: baseRefOid base_branch: baseRefName
      changed_files: changedFiles from_fork: isCrossRepository maintainers_may_push: maintainerCanModify
      headRepository {{ nameWithOwner pushedAt }}
      review_requests: reviewRequests(first: 30) {{ nodes {{ requestedReviewer {{ ...Who }} }} }}
      reviews(last: 100) {{ nodes {{ id: fullDatabaseId state body author {{ ...Who }} }} }}
      closes: closingIssuesReferences(first: 20) {{ nodes {{ ...Linked }} }}
    }}
    """,
    _SOURCE,
)

MORE_LABELS = _on_repository(
    "ReadLabels",
    "$after: String!",
    f"label_page: labels(first: 100, after: $after) {{ nodes {{ ...Tag }} {_PAGE} }}",
)

SUBJECT = _on_repository(
    "FindSubject",
    "$number: Int!",
    "databaseId nameWithOwner issueOrPullRequest(number: $number) { __typename }",
)

LINKED_ISSUE = _on_repository(
    "ReadLinkedIssue", "$number: Int!", "issueOrPullRequest(number: $number) { ...Linked }"
)

WORK = _on_repository(
    "ReadWork",
    "$number: Int!, $spec: String!, $implement: String!, $approved: String!",
    f"""
    on_spec: pullRequests(last: 10, headRefName: $spec) {{ nodes {{ ...Related }} }}
    on_implement: pullRequests(last: 10, headRefName: $implement) {{ nodes {{ ...Related }} }}
    approved: pullRequests(last: 50, states: [OPEN], labels: [$approved]) {{ nodes {{ ...Related }} }}
    spec_branch: ref(qualifiedName: $spec) {{ name target {{ oid }} }}
    implement_branch: ref(qualifiedName: $implement) {{ name target {{ oid }} }}
    issue(number: $number) {{
      {_COMMENTS}
      closing: closedByPullRequestsReferences(last: 20, includeClosedPrs: true) {{ nodes {{ ...Related }} }}
      mentions: timelineItems(last: 50, itemTypes: [CROSS_REFERENCED_EVENT]) {{
        nodes {{ ... on CrossReferencedEvent {{ source {{ ...Related }} }} }}
      }}
      renames: timelineItems(last: 20, itemTypes: [RENAMED_TITLE_EVENT]) {{ nodes {{ ...Renamed }} }}
      unassignments: timelineItems(last: 20, itemTypes: [UNASSIGNED_EVENT]) {{
        nodes {{ ... on UnassignedEvent {{ at: createdAt assignee {{ ...Who }} }} }}
      }}
    }}
    """,
)

RELATED_PULL = _on_repository(
    "ReadRelatedPull", "$number: Int!", "pullRequest(number: $number) { ...Related }"
)

COMMITS = _on_repository(
    "ReadCommits",
    "$number: Int!",
    "pullRequest(number: $number) { commits(last: 100) { nodes { commit { oid at: committedDate } } } }",
)

REVIEW_THREADS = _on_repository(
    "ReadThreads",
    "$number: Int!, $after: String",
    f"""
    pullRequest(number: $number) {{
      page: reviewThreads(first: 100, after: $after) {{
        {_PAGE}
        nodes {{
          node_id: id resolved: isResolved outdated: isOutdated path line
          opening: comments(first: 1) {{ nodes {{ {{post}} diffHunk }} }}
          latest: comments(last: 30) {{ nodes {{ {{post}} }} }}
        }}
      }}
    }}
    """.replace("{post}", "...Said id: fullDatabaseId pullRequestReview { fullDatabaseId }"),
)

SKILLS = _on_repository(
    "ReadSkills",
    "",
    f"""
    {_files(VERIFY_GUIDES)}
    skills: object(expression: "HEAD:{SKILL_FOLDER}") {{ ... on Tree {{ entries {{ name type }} }} }}
    """,
)

SIMILAR_ISSUES = _on_repository(
    "FindSimilar",
    "$any: String!, $all: String!, $search: Boolean!",
    "issues(first: 50, orderBy: {field: CREATED_AT, direction: DESC}) { nodes { ...Earlier } }",
    """
    any: search(query: $any, type: ISSUE, first: 50) @include(if: $search) { nodes { ...Earlier } }
    all: search(query: $all, type: ISSUE, first: 20) @include(if: $search) { nodes { ...Earlier } }
    """,
)


def blobs(count: int) -> str:
    """Paths go in as the variables `$blob0`, `$blob1` and so on, never into the document."""
    names = [f"blob{index}" for index in range(count)]
    return _on_repository(
        "ReadBlobs",
        ", ".join(f"${name}: String!" for name in names),
        " ".join(f"{name}: object(expression: ${name}) {{ ...Text }}" for name in names),
    )


CHANGE_LABELS = """
mutation ChangeLabels($thread: ID!, $add: [ID!]!, $adds: Boolean!, $remove: [ID!]!, $removes: Boolean!) {
  addLabelsToLabelable(input: {labelableId: $thread, labelIds: $add}) @include(if: $adds) { __typename }
  removeLabelsFromLabelable(input: {labelableId: $thread, labelIds: $remove}) @include(if: $removes) {
    __typename
  }
}
"""

REPLACE_COMMENT = """
mutation ReplaceComment($thread: ID!, $body: String!, $old: ID!, $restores: Boolean!, $restored: String!) {
  addComment(input: {subjectId: $thread, body: $body}) { commentEdge { node { url } } }
  removed: deleteIssueComment(input: {id: $old}) @skip(if: $restores) { __typename }
  restored: updateIssueComment(input: {id: $old, body: $restored}) @include(if: $restores) { __typename }
}
"""

RESOLVE_THREAD = """
mutation ResolveThread($thread: ID!) { resolveReviewThread(input: {threadId: $thread}) { __typename } }
"""
