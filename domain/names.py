"""What this deployment answers to."""

from collections.abc import Iterable

from domain.people import BOT_SUFFIX, Actor
from domain.value import Value


class TriggerLabels(Value):
    ready_to_spec: str = "ready-to-spec"
    ready_to_implement: str = "ready-to-implement"
    plan_approved: str = "plan-approved"
    review: str = "oz-review"
    auto_implement: str = "auto-implement"
    needs_info: str = "needs-info"

    def is_control(self, label: str) -> bool:
        """Whether the label starts or gates work. Default names count even when renamed."""
        triggers = [
            name
            for labels in (self, TriggerLabels())
            for name in labels.model_dump(exclude={"needs_info"}).values()
        ]
        return has_label([*triggers, RESERVED_LABEL, "factory-auto-implement"], label)


RESERVED_LABEL = "warp:reserved-internal"


class Names(Value):
    handle: str = "oz-agent"
    app_slug: str | None = None
    acting_as: Actor | None = None
    """The owner of the token, in a run by hand without the App. What they did themselves is not ours."""
    labels: TriggerLabels = TriggerLabels()
    allowed_bots: frozenset[str] = frozenset()

    @property
    def handles(self) -> tuple[str, ...]:
        return (self.handle, self.app_slug) if self.app_slug else (self.handle,)

    @property
    def app_login(self) -> str:
        return (self.app_slug or "").casefold() + BOT_SUFFIX

    def is_app(self, actor: Actor) -> bool:
        return actor.key == self.app_login

    def wrote_as(self, actor: Actor) -> bool:
        """Whether our markers count in this account's comments."""
        return self.is_app(actor) or (self.acting_as is not None and actor.is_same(self.acting_as))

    def is_us(self, actor: Actor) -> bool:
        return self.is_app(actor) or actor.key == self.handle.casefold()

    def is_allowed_bot(self, actor: Actor) -> bool:
        return actor.is_bot and actor.key in self.allowed_bots and not self.is_us(actor)


def has_label(labels: Iterable[str], wanted: str) -> bool:
    return any(label.casefold() == wanted.casefold() for label in labels)
