"""A home in one ZIP file, made while the service runs, and the way back from it."""

import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from handrail.audit.lines import Entry
from handrail.audit.record import Kind, Record
from handrail.errors import HandrailError, InputError, NotReadyError
from handrail.files import replacing
from handrail.home import Home
from handrail.storage import chain, inspection
from handrail.storage.database import Database
from handrail.storage.store import Store

_MANIFEST = "backup.json"
_FORMAT = 1
_BESIDE_DATABASE = ("keys", "index", "qualifications", "handrail.toml")


@dataclass(frozen=True)
class Restored:
    records: int
    erased_again: int
    knew_erasures: bool
    """The database that was replaced could be read."""
    set_aside: Path | None


def back_up(home: Home, path: Path) -> int:
    """Says how many records the backup holds."""
    store = Store.open(home)
    store.note(Kind.EXPORT, {"what": "backup", "text": True})
    size = store.checkpoint().size
    with (
        tempfile.TemporaryDirectory(dir=home.root, prefix=".backup-") as folder,
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        archive.writestr(_MANIFEST, json.dumps({"version": _FORMAT}))
        store.database.copy_to(Path(folder) / home.database.name)
        archive.write(Path(folder) / home.database.name, home.database.name)
        for kept in _files(home):
            archive.write(kept, kept.relative_to(home.root).as_posix())
    return size


def restore(home: Home, path: Path, later: Iterable[Record] = ()) -> Restored:
    """Nothing in the home changes until the backup has verified. `later` is a newer export."""
    home.root.mkdir(parents=True, exist_ok=True, mode=0o700)
    erased = _erasures(later)
    known = _erasures_in(home)
    with tempfile.TemporaryDirectory(dir=home.root, prefix=".restore-") as folder:
        unpacked = Home(Path(folder))
        _unpack(path, unpacked)
        store = Store.open(unpacked)
        records = inspection.verify(store).records
        with store.database.writing() as connection:
            chain.append(connection, Kind.RESTORE, {"size": records})
            wanted = sorted(erased | (known or set()))
            again = [x for x in wanted if store.conversations.exists(connection, x)]
            for session_id in again:
                store.conversations.erase(connection, session_id, by="restore")
            store.notary.sign(connection)
        store.database.scrub()
        store.database.close()
        return Restored(records, len(again), known is not None, _swap(home, unpacked))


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


def _erasures(records: Iterable[Record]) -> set[str]:
    return {str(x.body.get("session")) for x in records if x.kind == Kind.ERASURE}


def _erasures_in(home: Home) -> set[str] | None:
    """None if the database cannot be read. Unverified records will do to erase by."""
    if not home.database.exists():
        return None
    database = Database(home.database)
    if database.is_in_use():
        raise NotReadyError("The database is in use. Stop the service, then restore.")
    try:
        with database.reading() as connection:
            return _erasures(x.record for x in chain.items(connection) if isinstance(x, Entry))
    except HandrailError:
        return None
    finally:
        database.close()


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
