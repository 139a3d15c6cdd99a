"""What handrail asks of a database, whether SQLite or PostgreSQL."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Engine, inspect
from sqlalchemy.exc import DBAPIError

from handrail.errors import HandrailError, NotReadyError, StorageError
from handrail.storage.schema import metadata

FORMAT = "2"
"""The newest migration."""

WAIT_SECONDS = 30
ROWS_AT_ONCE = 500


class Database(ABC):
    def __init__(self, engine: Engine, name: str) -> None:
        self._engine = engine
        self.name = name
        """Holds no password."""

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Sees one moment of the database throughout."""
        with self._connection() as connection:
            self._begin_reading(connection)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Takes the write lock at once, so that two writers cannot both extend the same head."""
        with self._connection() as connection:
            self._begin_writing(connection)
            yield connection
            connection.commit()

    def format(self) -> str | None:
        """None if it has no tables yet."""
        with self.reading() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            found = connection.exec_driver_sql("SELECT version_num FROM alembic_version")
            return str(found.scalar())

    def migrate(self) -> None:
        """Make the tables, or bring them up to date."""
        if self.format() == FORMAT:
            return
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
                    f"The database {self.name} is from a newer release. Upgrade handrail."
                ) from None

    def copy_from(self, source: Connection, target: Connection) -> None:
        """Every row. `target` writes to this database, whose tables must be empty."""
        for table in metadata.sorted_tables:
            found = source.execute(table.select().execution_options(yield_per=ROWS_AT_ONCE))
            for rows in found.mappings().partitions():
                target.execute(table.insert(), [dict(row) for row in rows])

    @abstractmethod
    def check(self) -> None:
        """Refuse a database that is damaged, or that could lose what it acknowledged."""

    @abstractmethod
    def scrub(self) -> bool:
        """Clear what it can of deleted rows. False if that must be tried again later."""

    def close(self) -> None:
        self._engine.dispose()

    @abstractmethod
    def _begin_reading(self, connection: Connection) -> None: ...

    @abstractmethod
    def _begin_writing(self, connection: Connection) -> None: ...

    def _fault(self, cause: BaseException | None) -> HandrailError:
        return StorageError(f"The database {self.name} failed: {cause}.")

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            raise self._fault(error.orig) from None
