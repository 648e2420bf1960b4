"""The App's key, its installation tokens and people's tokens."""

import base64
import json
import secrets
import time
from dataclasses import dataclass
from functools import cache

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from standins.github.access import Actor
from standins.github.errors import GitHubError
from standins.github.model import Installation, User

MAX_JWT_SECONDS = 600


@cache
def _app_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@dataclass
class Token:
    actor: Actor
    expires_at: float = float("inf")


def presented_secret(authorization: str) -> str:
    """The token in a Bearer, token or Basic header, or "" if there is none."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() != "basic":
        return value.strip() if scheme.lower() in ("bearer", "token") else ""
    try:
        username, _, password = base64.b64decode(value).decode().partition(":")
    except ValueError:
        return ""
    return password or username


def is_jwt(secret: str) -> bool:
    return secret.startswith("eyJ")


class Credentials:
    def __init__(self, app_id: int) -> None:
        self.token_seconds: float = 3600
        self.tokens: dict[str, Token] = {}
        self._app_id = app_id
        self._personal: dict[User, str] = {}

    @property
    def private_key(self) -> str:
        pem = _app_key().private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        return pem.decode()

    def sign_jwt(self) -> str:
        now = int(time.time())
        return jwt.encode({"iss": str(self._app_id), "iat": now - 60, "exp": now + 540}, _app_key(), "RS256")

    def personal_token(self, user: User) -> str:
        if user not in self._personal:
            self._personal[user] = f"ghp_{secrets.token_hex(18)}"
            self.tokens[self._personal[user]] = Token(Actor(user))
        return self._personal[user]

    def mint(self, actor: Actor) -> str:
        secret = f"ghs_{secrets.token_hex(18)}"
        self.tokens[secret] = Token(actor, time.time() + self.token_seconds)
        return secret

    def expire(self, installation: Installation | None = None) -> None:
        for token in self.tokens.values():
            if token.actor.installation and installation in (None, token.actor.installation):
                token.expires_at = 0

    def authenticate(self, secret: str) -> Actor:
        token = self.tokens.get(secret)
        if token is None or token.expires_at <= time.time():
            raise GitHubError(401, "Bad credentials" if secret else "Requires authentication")
        return token.actor

    def verify_jwt(self, authorization: str) -> None:
        scheme, _, secret = authorization.partition(" ")
        try:
            claims = json.loads(jwt.PyJWS().decode(secret, _app_key().public_key(), ["RS256"]))
        except (jwt.PyJWTError, ValueError):
            claims = None
        if not isinstance(claims, dict) or scheme.lower() != "bearer":
            raise GitHubError(401, "A JSON web token could not be decoded")
        issued, expires, now = claims.get("iat"), claims.get("exp"), time.time()
        if str(claims.get("iss")) != str(self._app_id):
            raise GitHubError(401, "'Issuer' claim ('iss') must be the App's id")
        if not isinstance(issued, int) or issued > now:
            raise GitHubError(
                401,
                "'Issued at' claim ('iat') must be an Integer representing the time "
                "that the assertion was issued",
            )
        if not isinstance(expires, int) or expires <= now:
            raise GitHubError(
                401,
                "'Expiration time' claim ('exp') must be a numeric value representing the future time "
                "at which the assertion expires",
            )
        if expires > now + MAX_JWT_SECONDS:
            raise GitHubError(401, "'Expiration time' claim ('exp') is too far in the future")
