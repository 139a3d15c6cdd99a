"""The database on a PostgreSQL server, where several replicas extend one chain."""

import selectors
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sqlalchemy import Connection, create_engine, event, exc, make_url

from handrail.errors import HandrailError, NotReadyError, SettingsError, StorageError
from handrail.storage.database import WAIT_SECONDS, Database

if TYPE_CHECKING:
    import psycopg

_CONNECTIONS = 10
# A person in crisis gets their reply unrecorded only once a lost server has been given up on.
_SILENT_SECONDS = 5
_CONNECTING = {
    "connect_timeout": _SILENT_SECONDS,
    "tcp_user_timeout": 1000 * _SILENT_SECONDS,
    "keepalives_idle": _SILENT_SECONDS,
    "keepalives_interval": 1,
    "prepare_threshold": None,
}
_CHAIN_LOCK = int.from_bytes(b"handrail")
# The server ends a replica that freezes while it holds the chain, before the others give up.
_BEGIN_WRITING = f"""
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = '{WAIT_SECONDS}s';
SET LOCAL idle_in_transaction_session_timeout = '{WAIT_SECONDS // 2}s';
SELECT set_config('synchronous_commit', 'on', true)
    WHERE current_setting('synchronous_commit') = 'off';
SELECT pg_advisory_xact_lock({_CHAIN_LOCK})
"""


class Postgres(Database):
    def __init__(self, address: str) -> None:
        try:
            url = make_url(address)
        except (exc.ArgumentError, ValueError):
            url = None
        if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
            raise SettingsError("`database_url` must look like postgresql://user@host/database.")
        if "@" in (url.host or ""):
            raise SettingsError("In `database_url`, write an @ in the password as %40.")
        try:
            engine = create_engine(
                url.set(drivername="postgresql+psycopg"),
                connect_args=_CONNECTING,
                pool_size=_CONNECTIONS,
                max_overflow=0,
                pool_timeout=WAIT_SECONDS,
                hide_parameters=True,
            )
        except ImportError:
            raise SettingsError("`database_url` needs handrail's `postgres` extra.") from None
        except exc.ArgumentError:
            raise SettingsError("`database_url` has an option that cannot be read.") from None
        event.listen(engine, "checkout", _ping)
        super().__init__(engine, url.set(query={}).render_as_string(hide_password=True))

    def copy_from(self, source: Connection, target: Connection) -> None:
        target.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        super().copy_from(source, target)
        target.exec_driver_sql(
            "SELECT setval(pg_get_serial_sequence('session_keys', 'number'), max(number)) "
            "FROM session_keys"
        )

    def check(self) -> None:
        with self.reading() as connection:
            if connection.exec_driver_sql("SELECT pg_is_in_recovery()").scalar():
                raise NotReadyError(f"The database {self.name} is a standby. Name the primary.")

    def scrub(self) -> bool:
        """The server's own vacuum reclaims deleted rows. No client can have them overwritten."""
        return True

    def _begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def _begin_writing(self, connection: Connection) -> None:
        connection.exec_driver_sql(_BEGIN_WRITING)

    def _fault(self, cause: BaseException | None) -> HandrailError:
        # Further lines can quote the values of a row.
        return StorageError(f"The database {self.name} failed: {str(cause).splitlines()[0]}.")

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with super()._connection() as connection:
                yield connection
        except exc.TimeoutError:
            raise StorageError(f"The database {self.name} has no free connection.") from None


def _ping(connection: "psycopg.Connection", *_: object) -> None:
    """SQLAlchemy's own ping waits for ever on a frozen server, whose kernel still answers."""
    link = connection.pgconn
    try:
        link.send_query(b"")
        with selectors.DefaultSelector() as selector:
            selector.register(link.socket, selectors.EVENT_READ)
            while selector.select(_SILENT_SECONDS):
                link.consume_input()
                while not link.is_busy():
                    if link.get_result() is None:
                        return
    except connection.OperationalError:
        # The server has closed it, perhaps to restart. The pool connects afresh.
        raise exc.InvalidatePoolError from None
    raise connection.OperationalError(f"no answer in {_SILENT_SECONDS} seconds")
