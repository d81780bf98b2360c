"""Users and their tokens."""

import hashlib
import re
import secrets
from typing import NamedTuple

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from errands.arena.db.tables import LeaseRow, TokenRow, UserRow
from errands.arena.host.arena import Arena
from errands.arena.host.queries import ACTIVE, WORKS
from errands.arena.shapes import Credentials, NewUser, Refusal, Role, User

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")  # No two names can look alike, and each can name a file.


class Caller(NamedTuple):
    name: str
    role: Role


def identify(arena: Arena, token: str) -> Caller | None:
    """Whose token this is, unless it is unknown or revoked."""
    with arena.db.reading() as session:
        user = session.scalar(select(UserRow).join(TokenRow).where(TokenRow.digest == _hashed(token), WORKS))
        return Caller(user.name, user.role) if user else None


def add_user(arena: Arena, by: str, new: NewUser) -> Credentials:
    if not _NAME.fullmatch(new.name):
        raise Refusal(422, f"{new.name[:50]!r} cannot be a name; use up to 40 of a-z, 0-9, dot, hyphen and underscore")
    with arena.db.writing() as session:
        if session.get(UserRow, new.name):
            raise Refusal(409, f"there is already a user {new.name}; for a new token, run `errands arena user token`")
        session.add(user := UserRow(name=new.name, role=new.role))
        arena.log(session, by, "add", f"{new.role} {new.name}")
        return issue(session, user, arena.clock())


def new_token(arena: Arena, by: str, name: str) -> Credentials:
    """A token that takes the place of the user's others."""
    with arena.db.writing() as session:
        user = _user(session, name)
        _revoke_all(session, name, arena.clock())
        arena.log(session, by, "issue a token to", f"{user.role} {name}")
        return issue(session, user, arena.clock())


def revoke(arena: Arena, by: str, name: str) -> User:
    """A validator's lease goes back to the queue at once."""
    with arena.db.writing() as session:
        user, now = _user(session, name), arena.clock()
        _revoke_all(session, name, now)
        if not count_with_tokens(session, "operator"):
            raise Refusal(409, f"{name} is the last operator; `errands arena user token {name}` replaces the token")
        held = update(LeaseRow).where(LeaseRow.validator == name, LeaseRow.state == "held")
        session.execute(held.values(state="expired", until=now))
        arena.log(session, by, "revoke", f"{user.role} {name}")
        return User(name, user.role, active=False)


def list_users(arena: Arena) -> list[User]:
    with arena.db.reading() as session:
        active = set(session.scalars(ACTIVE))
        users = [User(user.name, user.role, user.name in active) for user in session.scalars(select(UserRow))]
        return sorted(users, key=lambda user: (user.role, user.name))


def count_with_tokens(session: Session, role: Role) -> int:
    counted = select(func.count(UserRow.name.distinct())).join(TokenRow).where(UserRow.role == role, WORKS)
    return session.scalar(counted) or 0


def issue(session: Session, user: UserRow, now: float) -> Credentials:
    token = f"arena_{secrets.token_hex(32)}"
    session.flush()
    session.add(TokenRow(digest=_hashed(token), owner=user.name, issued=now))
    return Credentials(user.name, user.role, token)


def _revoke_all(session: Session, name: str, now: float) -> None:
    session.execute(update(TokenRow).where(TokenRow.owner == name, WORKS).values(revoked=now))


def _user(session: Session, name: str) -> UserRow:
    if not (user := _NAME.fullmatch(name) and session.get(UserRow, name)):
        raise Refusal(404, f"there is no user {name[:50]!r}; `errands arena user list` shows who there is")
    return user


def _hashed(token: str) -> str:
    """A token is 256 random bits, so it needs neither salt nor a slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
