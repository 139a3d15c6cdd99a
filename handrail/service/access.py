"""Who may call what, and how often."""

import math
import time
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import SlidingWindowCounterRateLimiter

from handrail.addresses import is_loopback
from handrail.settings import Settings
from handrail.storage.keyring import Holder, Role
from handrail.storage.store import Store

_KEY = HTTPBearer(
    scheme_name="key", description="An API key. None is needed on loopback.", auto_error=False
)
Key = Annotated[HTTPAuthorizationCredentials | None, Depends(_KEY)]
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip")
CHALLENGE = {"WWW-Authenticate": "Bearer"}


class Access:
    def __init__(self, store: Store, settings: Settings, crisis_lines: str) -> None:
        self._store, self._settings, self._crisis_lines = store, settings, crisis_lines
        self._rate = RateLimitItemPerMinute(settings.requests_per_minute)
        self._limiter = SlidingWindowCounterRateLimiter(MemoryStorage())

    def client(self, request: Request, key: Key) -> str:
        return self._admit(request, key, Role.CLIENT)

    def operator(self, request: Request, key: Key) -> str:
        return self._admit(request, key, Role.OPERATOR)

    def _holder_of(self, key: str) -> Holder | None:
        with self._store.database.reading() as connection:
            return self._store.keyring.holder_of(connection, key)

    def count(self, *caller: str) -> None:
        """One more request from this address or key."""
        if not self._limiter.hit(self._rate, *caller):
            free = self._limiter.get_window_stats(self._rate, *caller).reset_time
            detail = f"The limit is {self._rate.amount:,} requests a minute. {self._crisis_lines}"
            seconds = max(1, math.ceil(free - time.time()))
            raise HTTPException(429, detail, {"Retry-After": str(seconds)})

    def _admit(self, request: Request, key: HTTPAuthorizationCredentials | None, role: Role) -> str:
        """The key's name, or "" on loopback. There any key will do: clients insist on one."""
        is_direct = not any(name in request.headers for name in _PROXY_HEADERS)
        is_local = is_direct and request.client and is_loopback(request.client.host)
        if is_local and not self._settings.needs_keys:
            return ""
        holder = self._holder_of(key.credentials) if key else None
        if holder is None:
            detail = f"Send an API key with the role {role}, as `Authorization: Bearer <key>`."
            raise HTTPException(401, detail, CHALLENGE)
        if holder.role != role:
            raise HTTPException(403, f"This needs a key with the role {role}.")
        self.count("key", holder.name)
        return holder.name
