"""Opening the SQLite database, and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import URL, Connection, create_engine, event, inspect
from sqlalchemy.exc import DBAPIError

from handrail.errors import NotReadyError, StorageError

FORMAT = "1"
"""The newest migration."""

_WAIT_SECONDS = 30
_SCRUB_WAIT_SECONDS = 2
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_MEND = (
    "Restore it from a backup, or move it aside with its -wal file "
    "and run `handrail setup` to start an empty one."
)


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _WAIT_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)

    @classmethod
    def create(cls, path: Path) -> Self:
        """Make the database, or bring an existing one up to date."""
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.touch(mode=0o600)
        database = cls(path)
        database._migrate()
        return database

    @classmethod
    def open(cls, path: Path) -> Self:
        if not path.exists():
            raise NotReadyError(f"The database {path} is missing. Run `handrail setup`.")
        database = cls(path)
        with database.reading() as connection:
            if not inspect(connection).has_table("alembic_version"):
                raise NotReadyError(f"The database {path} is empty or damaged. {_MEND}")
            found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if found != FORMAT:
            database._migrate()
        return database

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Sees one moment of the database throughout."""
        with self._connection() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Takes the write lock at once, so that two writers cannot both extend the same head."""
        with self._connection() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def check(self) -> None:
        """Read every page."""
        with self.reading() as connection:
            if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise NotReadyError(f"The database {self.path} is damaged. {_MEND}")

    def scrub(self) -> bool:
        """Bring the file up to date and empty the write-ahead log, where old rows linger.

        False if a long read prevents it: waiting for that would hold up every turn.
        """
        with self._directly(_SCRUB_WAIT_SECONDS) as connection:
            busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not busy

    def copy_to(self, path: Path) -> None:
        """One moment of the database, while others go on writing."""
        with self._directly(_WAIT_SECONDS) as connection, closing(sqlite3.connect(path)) as copy:
            connection.backup(copy)

    def is_in_use(self) -> bool:
        """Whether any other connection is open."""
        with closing(sqlite3.connect(self.path, timeout=0)) as connection:
            try:
                connection.execute("PRAGMA locking_mode=EXCLUSIVE")
                connection.execute("BEGIN EXCLUSIVE")
            except sqlite3.DatabaseError as error:
                return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
        return False

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            if getattr(error.orig, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                raise NotReadyError(f"The database {self.path} is damaged. {_MEND}") from None
            raise StorageError(f"The database {self.path} failed: {error.orig}.") from None

    @contextmanager
    def _directly(self, wait: float) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=wait)) as connection:
                yield connection
        except sqlite3.Error as error:
            raise StorageError(f"The database {self.path} failed: {error}.") from None

    def _migrate(self) -> None:
        # Slow to import, and seldom needed.
        from alembic import command, config, util

        settings = config.Config()
        settings.set_main_option("script_location", "handrail.storage:migrations")
        with self.writing() as connection:
            settings.attributes["connection"] = connection
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                raise NotReadyError(
                    f"The database {self.path} is from a newer release. Upgrade handrail."
                ) from None


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
