"""What a maintainer saw when marking an issue ready. Outsiders' later words steer no coding run."""

from datetime import datetime
from hashlib import sha256

from domain.comments import marked_role, tag
from domain.events import Role, Trigger
from domain.facts import Facts, Post
from domain.lifecycle.approval import approved_pull
from domain.lifecycle.stages import last_labelling, ready_label
from domain.people import Actor

# This only filters what the agent reads. It starts nothing, so GitHub's association is good enough.
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")


def text_digest(facts: Facts) -> str:
    return sha256(f"{facts.thread.title}\0{facts.thread.body}".encode()).hexdigest()[:12]


def queried_tag(facts: Facts) -> str:
    return f"queried {text_digest(facts)}"


def text_is_vetted(facts: Facts) -> bool:
    thread, work = facts.thread, facts.context.work
    edits = [each.at for each in work.renames if _may_be_author(each.actor, facts)]
    if thread.edited_at and _may_be_author(thread.editor, facts):
        edits.append(thread.edited_at)
    if facts.context.author_trusted or facts.request.manual or not edits or max(edits) < _go_ahead(facts):
        return True
    # We pointed this very text out, and a maintainer has asked again.
    return facts.request.trigger is Trigger.MENTION and any(
        tag(queried_tag(facts)) in comment.body
        and comment.created_at < (facts.request.at or comment.created_at)
        for comment in work.our_comments
    )


def comment_is_vetted(comment: Post, facts: Facts) -> bool:
    if facts.names.is_app(comment.author):
        # The reporter can ask for triage at any time, and so put words into our mouth.
        is_insider = marked_role(comment.body) != Role.TRIAGE.long_name
    else:
        is_insider = comment.association in _INSIDERS or comment.author.is_same(facts.request.sender)
    return is_insider or (comment.edited_at or comment.created_at) < _go_ahead(facts)


def _may_be_author(editor: Actor, facts: Facts) -> bool:
    """Anyone else who can edit an issue has rights in the repository."""
    return editor.key == facts.thread.author.key


def _go_ahead(facts: Facts) -> datetime:
    role, names = facts.request.role, facts.names
    labelled = last_labelling(facts.snapshot.label_history, ready_label(role, facts))
    # Our own label follows a person's approval, perhaps by days.
    if role is Role.IMPLEMENT and (labelled is None or names.is_app(labelled.actor)):
        pull = approved_pull(facts.context.work, names, facts.request.spec_pull)
        labelled = (pull and last_labelling(pull.label_history, names.labels.plan_approved)) or labelled
    return (labelled and labelled.at) or facts.thread.created_at
