"""People, teams, the App and its installations."""

import zlib

from standins.github.model import DEFAULT_PERMISSIONS, App, Installation, Json, User, node_id

EVENTS = [
    "issue_comment",
    "issues",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "push",
]
USER_LINKS = {
    "followers_url": "/followers",
    "following_url": "/following{/other_user}",
    "gists_url": "/gists{/gist_id}",
    "starred_url": "/starred{/owner}{/repo}",
    "subscriptions_url": "/subscriptions",
    "organizations_url": "/orgs",
    "repos_url": "/repos",
    "events_url": "/events{/privacy}",
    "received_events_url": "/received_events",
}


def user_json(user: User) -> Json:
    url = f"{user.site}/api/v3/users/{user.login}"
    return {
        "login": user.login,
        "id": user.id,
        "node_id": user.node_id,
        "avatar_url": f"{user.site}/avatars/u/{user.id}",
        "gravatar_id": "",
        "url": url,
        "html_url": f"{user.site}/{user.login}",
        **{key: url + suffix for key, suffix in USER_LINKS.items()},
        "type": user.type,
        "site_admin": False,
    }


def profile_json(user: User) -> Json:
    return {
        **user_json(user),
        **dict.fromkeys(["name", "company", "blog", "location", "email", "hireable", "bio"]),
        **dict.fromkeys(["public_repos", "public_gists", "followers", "following"], 0),
        "created_at": user.created_at,
        "updated_at": user.created_at,
    }


def team_json(organization: User, slug: str) -> Json:
    team_id = zlib.crc32(f"{organization.login}/{slug}".encode())
    url = f"{organization.site}/api/v3/organizations/{organization.id}/team/{team_id}"
    return {
        "id": team_id,
        "node_id": node_id("T", team_id),
        "name": slug,
        "slug": slug,
        "description": None,
        "privacy": "closed",
        "permission": "push",
        "url": url,
        "html_url": f"{organization.site}/orgs/{organization.login}/teams/{slug}",
        "members_url": url + "/members{/member}",
        "repositories_url": url + "/repos",
        "type": "organization",
        "parent": None,
    }


def app_json(app: App) -> Json:
    return {
        "id": app.id,
        "slug": app.slug,
        "node_id": app.node_id,
        "owner": user_json(app.owner),
        "name": app.slug,
        "description": None,
        "external_url": app.owner.site,
        "html_url": f"{app.owner.site}/apps/{app.slug}",
        "created_at": app.created_at,
        "updated_at": app.created_at,
        "permissions": DEFAULT_PERMISSIONS,
        "events": EVENTS,
    }


def via_app_json(author: User) -> Json:
    return {"performed_via_github_app": app_json(author.app) if author.app else None}


def installation_json(installation: Installation, app: App) -> Json:
    account = installation.account
    return {
        "id": installation.id,
        "account": user_json(account),
        "repository_selection": "selected",
        "access_tokens_url": f"{account.site}/api/v3/app/installations/{installation.id}/access_tokens",
        "repositories_url": f"{account.site}/api/v3/installation/repositories",
        "html_url": f"{account.site}/settings/installations/{installation.id}",
        "app_id": app.id,
        "app_slug": app.slug,
        "target_id": account.id,
        "target_type": account.type,
        "permissions": installation.permissions,
        "events": EVENTS,
        "created_at": installation.created_at,
        "updated_at": installation.created_at,
        **dict.fromkeys(["single_file_name", "suspended_by", "suspended_at"]),
    }
