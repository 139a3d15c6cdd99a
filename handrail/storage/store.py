"""A home's database together with the key that opens it."""

from dataclasses import dataclass
from typing import Any, Self

from handrail.audit.checkpoint import Checkpoint
from handrail.audit.record import Kind, Receipt
from handrail.home import Home
from handrail.storage import chain
from handrail.storage.conversations import Conversations
from handrail.storage.database import Database
from handrail.storage.notary import Notary
from handrail.storage.reviewers import Reviewers
from handrail.storage.sealing import Key


@dataclass(frozen=True)
class Store:
    database: Database
    conversations: Conversations
    notary: Notary
    reviewers: Reviewers

    @classmethod
    def create(cls, home: Home) -> Self:
        """Makes what is missing. A lost key is never replaced while there is a log to open."""
        database = Database.create(home.database)
        database.check()
        with database.writing() as connection:
            if chain.head(connection) is None:
                if not home.storage_key.exists():
                    Key.generate().save(home.storage_key)
                Notary(Key.load(home.storage_key)).begin(connection)
        database.close()
        return cls.open(home)

    @classmethod
    def open(cls, home: Home) -> Self:
        database, key = Database.open(home.database), Key.load(home.storage_key)
        return cls(database, Conversations(key), Notary(key), Reviewers(key))

    def checkpoint(self) -> Checkpoint:
        with self.database.writing() as connection:
            return self.notary.sign(connection)

    def note(self, kind: Kind, body: dict[str, Any]) -> Receipt:
        with self.database.writing() as connection:
            return chain.append(connection, kind, body)
