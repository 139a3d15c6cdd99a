"""The database as one file in the home."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import URL, Connection, create_engine, event

from handrail.errors import HandrailError, NotReadyError
from handrail.storage.database import WAIT_SECONDS, Database

_SCRUB_WAIT_SECONDS = 2
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_MEND = (
    "Restore it from a backup, or move it aside with its -wal file "
    "and run `handrail setup` to start an empty one."
)


class Sqlite(Database):
    def __init__(self, path: Path) -> None:
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": WAIT_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(engine, "connect", _configure)
        super().__init__(engine, str(path))

    @classmethod
    def create(cls, path: Path) -> Self:
        """Make the database, or bring an existing one up to date."""
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.touch(mode=0o600)
        (database := cls(path)).migrate()
        return database

    @classmethod
    def open(cls, path: Path) -> Self:
        if not path.exists():
            raise NotReadyError(f"The database {path} is missing. Run `handrail setup`.")
        if (database := cls(path)).format() is None:
            raise NotReadyError(f"The database {path} is empty or damaged. {_MEND}")
        database.migrate()
        return database

    def check(self) -> None:
        with self.reading() as connection:
            if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise self._damaged()

    def scrub(self) -> bool:
        """Empties the write-ahead log. Waiting for a long read to end would hold up every turn."""
        with self._directly(_SCRUB_WAIT_SECONDS) as connection:
            busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not busy

    def is_in_use(self) -> bool:
        """Whether any other connection is open."""
        with self._directly(0) as connection:
            try:
                connection.execute("PRAGMA locking_mode=EXCLUSIVE")
                connection.execute("BEGIN EXCLUSIVE")
            except sqlite3.DatabaseError as error:
                return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
        return False

    def _begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def _begin_writing(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def _fault(self, cause: BaseException | None) -> HandrailError:
        is_damage = getattr(cause, "sqlite_errorcode", 0) & 0xFF in _DAMAGE
        return self._damaged() if is_damage else super()._fault(cause)

    def _damaged(self) -> NotReadyError:
        return NotReadyError(f"The database {self.name} is damaged. {_MEND}")

    @contextmanager
    def _directly(self, wait: float) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.name, timeout=wait)) as connection:
                yield connection
        except sqlite3.Error as error:
            raise self._fault(error) from None


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
