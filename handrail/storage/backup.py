"""A home in one ZIP file, made while the service runs, and the way back from it."""

import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from filelock import FileLock
from sqlalchemy import Connection

from handrail.audit.lines import Entry
from handrail.audit.record import Kind, Record
from handrail.errors import HandrailError, InputError, NotReadyError, SettingsError
from handrail.files import replacing
from handrail.home import Home
from handrail.settings import load_settings
from handrail.storage import chain, inspection
from handrail.storage.keyring import admission_in
from handrail.storage.sqlite import Sqlite
from handrail.storage.store import Store

_MANIFEST = "backup.json"
_FORMAT = 1
_BESIDE_DATABASE = ("keys", "index", "qualifications", "handrail.toml")


@dataclass(frozen=True)
class Restored:
    records: int
    erased_again: int
    knew_later: bool
    """A copy of the same log was read that is no older than the backup."""
    key_was_rotated: bool
    set_aside: Path | None


@dataclass
class _Withdrawn:
    """What a copy of the log says must not come back."""

    first: Record | None = None
    size: int = 0
    sessions: set[str] = field(default_factory=set)
    holders: dict[str, int] = field(default_factory=dict)
    newest_key: int = 0

    def read(self, records: Iterable[Record]) -> Self:
        for record in records:
            self.first, self.size = self.first or record, record.index + 1
            if record.kind == Kind.ERASURE:
                self.sessions.add(str(record.body.get("session")))
            elif (admission := admission_in(record)) and not admission[1]:
                self.holders[admission[0].name] = record.index
            elif record.kind == Kind.KEY:
                self.newest_key = record.index
        return self


def back_up(home: Home, path: Path) -> int:
    """Says how many records the backup holds."""
    store = Store.open(home)
    store.note(Kind.EXPORT, {"what": "backup", "text": True})
    size = store.checkpoint().size
    with (
        _workspace(home) as folder,
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        archive.writestr(_MANIFEST, json.dumps({"version": _FORMAT}))
        copy = Sqlite.create(folder / home.database.name)
        with store.database.reading() as source, copy.writing() as target:
            copy.copy_from(source, target)
        copy.scrub()
        copy.close()
        archive.write(folder / home.database.name, home.database.name)
        for kept in _files(home):
            archive.write(kept, kept.relative_to(home.root).as_posix())
    return size


def restore(home: Home, path: Path, later: Iterable[Record] = ()) -> Restored:
    """Nothing in the home changes until the backup has verified. `later` is a newer export."""
    if _uses_a_server(home):
        raise NotReadyError(
            "This home's log is in PostgreSQL, which a restore does not replace. "
            "Restore to a new home, without `database_url`."
        )
    home.root.mkdir(parents=True, exist_ok=True, mode=0o700)
    copies = [_Withdrawn().read(later), _withdrawn_in(home)]
    with _workspace(home) as folder:
        unpacked = Home(folder)
        _unpack(path, unpacked)
        store = Store.of(Sqlite.open(unpacked.database), unpacked)
        inspection.verify(store)
        with store.database.writing() as connection:
            own = _Withdrawn().read(_records(connection))
            newer = [x for x in copies if x.first == own.first and x.size >= own.size]
            chain.append(connection, Kind.RESTORE, {"size": own.size})
            erased = _withdraw_again(store, connection, own, copies)
            store.notary.sign(connection)
        store.database.scrub()
        store.database.close()
        rotated = any(each.newest_key >= own.size for each in newer)
        return Restored(own.size, erased, bool(newer), rotated, _swap(home, unpacked))


def _uses_a_server(home: Home) -> bool:
    # A damaged settings file is among the things that a restore mends.
    with suppress(SettingsError):
        return home.moved.exists() or load_settings(home).database_url is not None
    return False


def _withdraw_again(
    store: Store, connection: Connection, own: _Withdrawn, copies: list[_Withdrawn]
) -> int:
    erased = 0
    for session_id in sorted({x for each in copies for x in each.sessions} - own.sessions):
        if store.conversations.exists(connection, session_id):
            store.conversations.erase(connection, session_id, by="restore")
            erased += 1
        else:
            # It is not in this backup, but it may be in the next one that is restored.
            chain.append(connection, Kind.ERASURE, {"session": session_id, "by": "restore"})
    for holder in store.keyring.holders(connection):
        if any(each.holders.get(holder.name, -1) >= own.size for each in copies):
            store.keyring.remove(connection, holder.name)
    return erased


@contextmanager
def _workspace(home: Home) -> Iterator[Path]:
    """It holds a whole database, so one left by a killed run is removed."""
    folder = home.root / ".backup"
    with FileLock(home.root / ".backup.lock"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder)


def _files(home: Home) -> Iterator[Path]:
    """Whatever an index's catalog names was written before it, so it is listed after it is read."""
    yield from home.index.glob("*.json")
    for name in _BESIDE_DATABASE:
        found = [home.root / name, *(home.root / name).rglob("*")]
        files = (
            x for x in found if x.is_file() and not x.name.startswith(".") and x.suffix != ".lock"
        )
        yield from sorted(each for each in files if each.parent != home.index)


def _unpack(path: Path, into: Home) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(x.file_size for x in archive.infolist()) > shutil.disk_usage(into.root).free:
                raise InputError(f"There is no room on the disk to unpack {path}.")
            with archive.open(_MANIFEST) as manifest:
                if json.loads(manifest.read(1000))["version"] != _FORMAT:
                    raise InputError(f"The backup {path} is from a newer release.")
            archive.extractall(into.root)
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        ValueError,
        TypeError,
        EOFError,
        RuntimeError,
    ):
        raise InputError(f"{path} is damaged, or is not from `handrail backup`.") from None
    for each in into.root.rglob("*"):
        each.chmod(0o700 if each.is_dir() else 0o600)


def _records(connection: Connection) -> Iterator[Record]:
    return (each.record for each in chain.items(connection) if isinstance(each, Entry))


def _withdrawn_in(home: Home) -> _Withdrawn:
    """As far as the database can be read. Unverified records will do to erase by."""
    found = _Withdrawn()
    if home.database.exists():
        database = Sqlite(home.database)
        if database.is_in_use():
            raise NotReadyError("The database is in use. Stop the service, then restore.")
        try:
            with database.reading() as connection:
                found.read(_records(connection))
        except HandrailError:
            found.size = 0
        database.close()
    return found


def _swap(home: Home, unpacked: Home) -> Path | None:
    """The database goes last, so that a restore that is cut short leaves no mixed home."""
    beside = [x for x in _BESIDE_DATABASE if (unpacked.root / x).exists()]
    old = [*home.root.glob(f"{home.database.name}*"), *(home.root / x for x in beside)]
    old = [each for each in old if each.exists()]
    aside = None
    if old:
        prefix = f"replaced-{datetime.now(UTC):%Y%m%dT%H%M%S}-"
        aside = Path(tempfile.mkdtemp(dir=home.root, prefix=prefix))
        for each in old:
            each.rename(aside / each.name)
    for name in (*beside, home.database.name):
        (unpacked.root / name).rename(home.root / name)
    return aside
