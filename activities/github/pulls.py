"""Appliers that open and describe a pull request, and assign its issue."""

from typing import Any

from activities.github.replies import RefusedError
from activities.github.writing import Receipt, Writing
from domain.comments import render_signed, write_marker
from domain.effects import Assign, DescribePull, OpenPull


async def open_pull(effect: OpenPull, writing: Writing) -> Receipt:
    github, marker = writing.github, write_marker("pull", writing.request)

    async def listed(state: str) -> list[Any]:
        owner = github.subject.repo.partition("/")[0]
        pulls: list[Any] = await github.get("/pulls", head=f"{owner}:{effect.branch}", state=state)
        return pulls

    async def create(*, draft: bool) -> Any:
        body = render_signed(effect.body, marker)
        return await github.write(
            "POST", "/pulls", head=effect.branch, base=effect.base, title=effect.title, body=body, draft=draft
        )

    # Closed ones count, or a retry would reopen what a person has just turned down.
    earlier = (
        [pull for pull in await listed("all") if marker in (pull["body"] or "")] if writing.is_retry else []
    )
    try:
        pull = earlier[0] if earlier else await create(draft=effect.draft)
    except RefusedError as refusal:
        if "already exists" in refusal.message and (existing := await listed("open")):
            return Receipt(remark=f"The pull request is #{existing[0]['number']}.")
        # Some plans have no drafts in private repositories.
        if "Draft pull requests are not supported" not in refusal.message:
            raise
        pull = await create(draft=False)
    return Receipt(url=pull["html_url"], remark=f"Opened [#{pull['number']}]({pull['html_url']}).")


async def describe_pull(effect: DescribePull, writing: Writing) -> Receipt:
    body = effect.body and render_signed(effect.body, write_marker("pull", writing.request))
    if changes := {name: text for name, text in (("title", effect.title), ("body", body)) if text}:
        await writing.github.write("PATCH", f"/pulls/{effect.number}", **changes)
    kept = "" if body else " Its description is a person's, so it was left as it is."
    return Receipt(remark=f"The pull request is #{effect.number}.{kept}")


async def assign(effect: Assign, writing: Writing) -> Receipt:
    """GitHub drops an account that cannot be assigned without an error, and that suits us."""
    await writing.github.write("POST", f"/issues/{writing.number}/assignees", assignees=[effect.login])
    return Receipt()
