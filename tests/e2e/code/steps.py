"""What the tests of respond and verify have in common."""

from standins.agent.scripted import following
from standins.github.model import timestamp

FILE = "widgets/tax.py"
CODE = {FILE: "RATE = 20\nREDUCED = 5\nZERO = 0\n"}
RESPOND, VERIFY = "respond-to-pr-comment", "verify-pr-comment"


async def own_pull(scene, files=CODE, **options):
    """A draft, so that no review runs."""
    return await scene.pull(files, by=scene.person("collaborator"), draft=True, **options)


async def fork_pull(scene, **options):
    """With its last push well in the past, as when a maintainer has had time to read it."""
    number = await scene.pull(CODE, draft=True, **options)
    scene.repo.issues[number].head_repo.pushed_at = timestamp(0)
    return number


def agent(script, **result):
    """Runs a shell script in the checkout, and reports a change."""

    async def follow(task, shell):
        status, output = await shell(script)
        assert status == 0, output
        return {"changed": True, "answer": "Changed it.", **result}

    return following(follow)


async def ask(scene, number, body, by=None):
    """Everything that the App says in the conversation because of one comment."""
    before = await scene.said(number)
    await (by or scene.maintainer).comment(number, body)
    await scene.settle()
    return [each for each in await scene.said(number) if each not in before]


async def held_run(scene, number, body, **how):
    index = len(scene.runs)
    scene.script(times=1, hold_in="INPROGRESS", **how)
    await scene.maintainer.comment(number, body)
    return await scene.run_in(index=index)


def commits(scene, number):
    return scene.repo.issues[number].comparison.commits


def our_replies(scene, number):
    """By thread."""
    return [
        [comment.body for comment in thread.comments if comment.author.login == scene.github.bot_login]
        for thread in scene.repo.issues[number].threads
    ]


def inline(body, line=1):
    return {"path": FILE, "line": line, "body": body}
