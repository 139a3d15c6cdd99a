"""Moving a home's log and conversations from its SQLite file to PostgreSQL."""

from contextlib import closing
from pathlib import Path

from handrail.audit.verify import Trust, Verifier
from handrail.errors import NotReadyError
from handrail.home import Home
from handrail.storage import chain, inspection
from handrail.storage.postgres import Postgres
from handrail.storage.sqlite import Sqlite
from handrail.storage.store import Store, bind


def move(home: Home, server: Postgres) -> tuple[int, Path]:
    """How many records moved, and where the file now is. A move that fails changes nothing."""
    file = Sqlite.open(home.database)
    file.close()
    if file.is_in_use():
        raise NotReadyError("The database is in use. Stop the service, then move it.")
    server.migrate()
    with closing(file), file.writing() as source, server.writing() as target:
        head, there = chain.head(source), chain.head(target)
        # The same head is there already if an earlier move was killed at its last step.
        if there is None:
            server.copy_from(source, target)
        elif there != head:
            raise NotReadyError(f"The database {server.name} holds a log. Name an empty one.")
        size = sum(1 for _ in inspection.checked(Store.of(server, home), target, Verifier(Trust())))
    file.scrub()
    file.close()
    bind(home, server)
    # Left in place, it would fork the chain the first time that the setting was forgotten.
    return size, home.database.replace(home.database.with_suffix(".db.moved"))
