"""A home's database together with the key that opens it."""

from dataclasses import dataclass
from typing import Self

from handrail.home import Home
from handrail.storage import chain
from handrail.storage.conversations import Conversations
from handrail.storage.database import Database
from handrail.storage.sealing import Key


@dataclass(frozen=True)
class Store:
    database: Database
    conversations: Conversations

    @classmethod
    def create(cls, home: Home) -> Self:
        """Makes what is missing. A lost key is never replaced while there is a log to open."""
        database = Database.create(home.database)
        database.check()
        with database.writing() as connection:
            if not home.storage_key.exists() and chain.head(connection) is None:
                Key.generate().save(home.storage_key)
        database.close()
        return cls.open(home)

    @classmethod
    def open(cls, home: Home) -> Self:
        return cls(Database.open(home.database), Conversations(Key.load(home.storage_key)))
