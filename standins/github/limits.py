"""An installation's rate limits."""

import math
import time
from collections import deque
from dataclasses import dataclass, field

from standins.github.errors import GitHubError

MINUTE = 60
HOUR = 3600
SECONDARY_LIMIT = (
    "You have exceeded a secondary rate limit and have been temporarily blocked from content creation. "
    "Please retry your request again later."
)


@dataclass
class _Quota:
    resets_at: int
    used: int = 0


@dataclass
class RateLimits:
    requests_per_hour: int = 5000
    creations_per_minute: int = 80
    creations_per_hour: int = 500
    _quotas: dict[str, _Quota] = field(default_factory=dict)
    _creations: deque[float] = field(default_factory=deque)

    def lift(self) -> None:
        self.requests_per_hour = self.creations_per_minute = self.creations_per_hour = 10**9

    def spend_request(self, resource: str) -> bool:
        """REST ("core") and "graphql" have a quota each. False means that it is used up."""
        quota = self._quota(resource)
        if quota.used >= self.requests_per_hour:
            return False
        quota.used += 1
        return True

    def spend_creation(self) -> None:
        now = time.monotonic()
        while self._creations and self._creations[0] <= now - HOUR:
            self._creations.popleft()
        for allowed, window in ((self.creations_per_hour, HOUR), (self.creations_per_minute, MINUTE)):
            if len(self._creations) >= allowed:
                wait = self._creations[-allowed] + window - now if allowed else window
                if wait > 0:
                    raise GitHubError(403, SECONDARY_LIMIT, headers={"retry-after": str(math.ceil(wait))})
        self._creations.append(now)

    def headers(self, resource: str) -> dict[str, str]:
        quota = self._quota(resource)
        return {
            "x-ratelimit-limit": str(self.requests_per_hour),
            "x-ratelimit-remaining": str(max(self.requests_per_hour - quota.used, 0)),
            "x-ratelimit-used": str(quota.used),
            "x-ratelimit-reset": str(quota.resets_at),
            "x-ratelimit-resource": resource,
        }

    def _quota(self, resource: str) -> _Quota:
        now = int(time.time())
        if resource not in self._quotas or self._quotas[resource].resets_at <= now:
            self._quotas[resource] = _Quota(resets_at=now + HOUR)
        return self._quotas[resource]
