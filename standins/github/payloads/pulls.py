"""Pull requests, with their files, reviews and review comments."""

from standins.github.model import Json, Pull, Repo, Review, ReviewComment
from standins.github.payloads.accounts import team_json, user_json
from standins.github.payloads.issues import authored_json, conversation_json, reactions_json
from standins.github.payloads.repos import repo_json


def _url(pull: Pull) -> str:
    return f"{pull.repo.api_url}/pulls/{pull.number}"


def _links_json(**links: str) -> Json:
    return {name: {"href": url} for name, url in links.items()}


def _branch_json(repo: Repo, ref: str, sha: str) -> Json:
    return {
        "label": f"{repo.owner.login}:{ref}",
        "ref": ref,
        "sha": sha,
        "user": user_json(repo.owner),
        "repo": repo_json(repo),
    }


def pull_summary_json(pull: Pull) -> Json:
    """The shape in lists and in review webhooks, which has no counts and no `merged`."""
    url, repo = _url(pull), pull.repo
    links = {
        "html": pull.html_url,
        "issue": f"{repo.api_url}/issues/{pull.number}",
        "comments": f"{repo.api_url}/issues/{pull.number}/comments",
        "commits": f"{url}/commits",
        "review_comments": f"{url}/comments",
        "review_comment": repo.api_url + "/pulls/comments{/number}",
        "statuses": f"{repo.api_url}/statuses/{pull.head_sha}",
    }
    return {
        **conversation_json(pull),
        **{f"{name}_url": link for name, link in links.items()},
        "url": url,
        "diff_url": f"{pull.html_url}.diff",
        "patch_url": f"{pull.html_url}.patch",
        "draft": pull.draft,
        "merged_at": pull.closed_at if pull.merged else None,
        "merge_commit_sha": pull.merge_commit,
        "auto_merge": None,
        "requested_reviewers": [user_json(user) for user in pull.reviewers],
        "requested_teams": [team_json(repo.owner, slug) for slug in pull.review_teams],
        "head": _branch_json(pull.head_repo, pull.head_ref, pull.head_sha),
        "base": _branch_json(repo, pull.base_ref, pull.comparison.base_sha),
        "_links": _links_json(self=url, **links),
    }


def pull_json(pull: Pull) -> Json:
    files = pull.comparison.diff.files
    return {
        **pull_summary_json(pull),
        "merged": pull.merged,
        "merged_by": user_json(pull.closed_by) if pull.merged and pull.closed_by else None,
        "mergeable": None,
        "mergeable_state": "unknown",
        "maintainer_can_modify": pull.maintainer_can_modify,
        "comments": len(pull.comments),
        "review_comments": len(pull.review_comments),
        "commits": len(pull.comparison.commits),
        "additions": sum(file.additions for file in files),
        "deletions": sum(file.deletions for file in files),
        "changed_files": len(files),
    }


def review_json(review: Review) -> Json:
    return {
        **authored_json(review),
        "state": review.state,
        "commit_id": review.commit,
        "html_url": review.html_url,
        "pull_request_url": _url(review.pull),
        "_links": _links_json(html=review.html_url, pull_request=_url(review.pull)),
        **({} if review.state == "PENDING" else {"submitted_at": review.created_at}),
    }


def review_comment_json(comment: ReviewComment) -> Json:
    thread, anchor = comment.thread, comment.thread.anchor
    url = f"{comment.repo.api_url}/pulls/comments/{comment.id}"
    return {
        **authored_json(comment),
        "url": url,
        "html_url": comment.html_url,
        "pull_request_url": _url(thread.pull),
        "pull_request_review_id": comment.review.id,
        "path": anchor.path,
        "diff_hunk": anchor.diff_hunk,
        "commit_id": anchor.commit if thread.outdated else thread.pull.head_sha,
        "original_commit_id": anchor.commit,
        "position": anchor.position,
        "original_position": anchor.position,
        "subject_type": "line" if anchor.line else "file",
        "line": thread.line,
        "original_line": anchor.line,
        "side": anchor.side,
        "start_line": thread.start_line,
        "original_start_line": anchor.start_line,
        "start_side": anchor.start_side,
        "reactions": reactions_json(url),
        "_links": _links_json(self=url, html=comment.html_url, pull_request=_url(thread.pull)),
        **({"in_reply_to_id": comment.reply_to.id} if comment.reply_to else {}),
    }
