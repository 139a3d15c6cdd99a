"""A home's database together with the key that opens it."""

from dataclasses import dataclass
from typing import Any, Self

from handrail.audit.checkpoint import Checkpoint
from handrail.audit.record import Kind, Receipt
from handrail.errors import NotReadyError
from handrail.files import write_atomically
from handrail.home import Home
from handrail.settings import Settings, load_settings
from handrail.storage import chain
from handrail.storage.conversations import Conversations
from handrail.storage.database import Database
from handrail.storage.keyring import Keyring
from handrail.storage.notary import Notary
from handrail.storage.postgres import Postgres
from handrail.storage.sealing import Key
from handrail.storage.sqlite import Sqlite

_MOVE = "Run `handrail database move` to put the home's log there."


@dataclass(frozen=True)
class Store:
    database: Database
    conversations: Conversations
    notary: Notary
    keyring: Keyring

    @classmethod
    def create(cls, home: Home) -> Self:
        """Makes what is missing. A lost key is never replaced while there is a log to open."""
        database = server_of(home, load_settings(home)) or Sqlite.create(home.database)
        database.migrate()
        database.check()
        with database.writing() as connection:
            if chain.head(connection) is None:
                if isinstance(database, Postgres) and home.database.exists():
                    raise NotReadyError(f"The database {database.name} has no log yet. {_MOVE}")
                if not home.storage_key.exists():
                    Key.generate().save(home.storage_key)
                Notary(Key.load(home.storage_key)).begin(connection)
        if isinstance(database, Postgres) and not home.database.exists():
            bind(home, database)
        database.close()
        return cls.open(home)

    @classmethod
    def open(cls, home: Home, settings: Settings | None = None) -> Self:
        if not (server := server_of(home, settings or load_settings(home))):
            return cls.of(Sqlite.open(home.database), home)
        if not _holds_a_log(server):
            mend = _MOVE if home.database.exists() else "Run `handrail setup`."
            raise NotReadyError(f"The database {server.name} has no log yet. {mend}")
        server.migrate()
        return cls.of(server, home)

    @classmethod
    def of(cls, database: Database, home: Home) -> Self:
        key = Key.load(home.storage_key)
        return cls(database, Conversations(key), Notary(key), Keyring(key))

    def checkpoint(self) -> Checkpoint:
        with self.database.writing() as connection:
            return self.notary.sign(connection)

    def note(self, kind: Kind, body: dict[str, Any]) -> Receipt:
        with self.database.writing() as connection:
            return chain.append(connection, kind, body)


def bind(home: Home, server: Postgres) -> None:
    """From now on, a command that lacks `database_url` is refused, and starts no second log."""
    write_atomically(home.moved, f"{server.name}\n".encode())


def server_of(home: Home, settings: Settings) -> Postgres | None:
    if settings.database_url:
        return Postgres(settings.database_url.get_secret_value())
    if home.moved.exists():
        raise NotReadyError(f"The log is on a server, as {home.moved} says. Set `database_url`.")
    return None


def _holds_a_log(database: Database) -> bool:
    if database.format() is None:
        return False
    with database.reading() as connection:
        return chain.head(connection) is not None
