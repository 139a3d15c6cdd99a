"""Making new versions of the index. A build works aside, and publishes only when it is done."""

import hashlib
import os
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from handrail.decoding import read_bytes
from handrail.errors import InputError, NotReadyError
from handrail.guidelines_index.archive import Archive
from handrail.guidelines_index.cutting import Cutter
from handrail.guidelines_index.formats import Document, Shard
from handrail.guidelines_index.readers import SUFFIXES, read_blocks
from handrail.guidelines_index.rules import Rules
from handrail.guidelines_index.terms import Terms
from handrail.llm.embedder import Embedder
from handrail.progress import Progress, unreported

STARTER = "starter"
MAX_FILES = 20_000

_STARTER_FOLDER = Path(__file__).with_name(STARTER)
_UNREAD_DOCUMENTS = (".doc", ".rtf", ".odt", ".pages", ".epub", ".ppt", ".pptx")


@dataclass
class Outcome:
    version: str = ""
    indexed: int = 0
    unchanged: int = 0
    failures: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    """Files in a folder that are plainly not documents."""


class Builder:
    def __init__(
        self, archive: Archive, embedder: Embedder, progress: Progress = unreported
    ) -> None:
        rules = Rules.load()
        self._archive = archive
        self._embedder = embedder
        self._progress = progress
        self._cutter = Cutter(rules, embedder.count_tokens)
        self._terms = Terms(rules)

    def add(self, paths: Iterable[Path], starter: bool = False) -> Outcome:
        outcome = Outcome()
        files = {_printable(str(path.resolve())): path for path in _files(paths, outcome)}
        files |= _starter_files() if starter else {}
        with self._archive.lock():
            documents = self._current()
            for done, (origin, path) in enumerate(files.items(), 1):
                try:
                    self._add_file(origin, path, documents, outcome)
                except InputError as error:
                    outcome.failures.append(str(error))
                self._progress("Indexing files", done, len(files))
            outcome.version = self._archive.publish(self._embedder.fingerprint, documents)
        return outcome

    def rebuild(self) -> Outcome:
        """Cut and embed every document again, from the copies that the index keeps."""
        outcome, documents, starter = Outcome(), {}, _starter_files()
        with self._archive.lock():
            listed = self._salvage()
            for done, (origin, document) in enumerate(listed.items(), 1):
                try:
                    shipped = starter.get(origin)
                    raw = shipped.read_bytes() if shipped else self._original(origin, document)
                    documents[origin] = self._index(document.source, raw)
                    outcome.indexed += 1
                except InputError as error:
                    outcome.failures.append(str(error))
                self._progress("Indexing files", done, len(listed))
            outcome.version = self._archive.publish(self._embedder.fingerprint, documents)
        return outcome

    def _current(self) -> dict[str, Document]:
        if not self._archive.exists():
            return {}
        catalog = self._archive.catalog()
        manifest = self._archive.manifest(catalog.current)
        self._archive.check_embedder(manifest, self._embedder.fingerprint)
        return dict(catalog.documents)

    def _add_file(
        self, origin: str, path: Path, documents: dict[str, Document], outcome: Outcome
    ) -> None:
        raw, name = read_bytes(path), _printable(path.name)
        identity = (name, hashlib.sha256(raw).hexdigest())
        known = (each for each in documents.values() if (each.source, each.original) == identity)
        if same := next(known, None):
            documents[origin] = same
            outcome.unchanged += 1
        else:
            documents[origin] = self._index(name, raw)
            outcome.indexed += 1

    def _index(self, name: str, raw: bytes) -> Document:
        passages = self._cutter.cut(name, read_blocks(name, raw))
        if not passages:
            raise InputError(f"{name}: holds no running text to index.")
        forms = [self._cutter.embedded_form(passage) for passage in passages]
        vectors = self._embedder.embed_content(forms, name)
        terms = tuple(" ".join(self._terms(form)) for form in forms)
        return self._archive.keep(raw, Shard(tuple(passages), terms, vectors))

    def _original(self, origin: str, document: Document) -> bytes:
        try:
            return self._archive.original(document)
        except NotReadyError:
            if Path(origin).is_absolute() and Path(origin).is_file():
                return read_bytes(Path(origin))
            raise InputError(f"{document.source}: its copy is lost. Add it again.") from None

    def _salvage(self) -> dict[str, Document]:
        """What the index holds, by the best account that can still be read."""
        try:
            return self._archive.catalog().documents
        except NotReadyError:
            pass
        starter = {
            origin: self._index(path.name, path.read_bytes())
            for origin, path in _starter_files().items()
        }
        origins = {document.original: origin for origin, document in starter.items()}
        for version in self._archive.versions():
            try:
                documents = self._archive.manifest(version).documents
            except NotReadyError:
                continue
            return {origins.get(x.original, f"{x.original}/{x.source}"): x for x in documents}
        return starter


def remove(archive: Archive, names: Iterable[str]) -> tuple[str, int]:
    """Drop documents by file name, path or folder. Returns the new version and how many went."""
    with archive.lock():
        catalog = archive.catalog()
        gone = {document for name in names for document in find(catalog.documents, name)}
        kept = {origin: each for origin, each in catalog.documents.items() if each not in gone}
        return archive.publish(archive.manifest(catalog.current).embedder, kept), len(gone)


def find(documents: dict[str, Document], name: str) -> list[Document]:
    wanted = _printable(name)
    places = (Path(wanted), Path(_printable(str(Path(name).resolve()))))
    found = [
        document
        for origin, document in documents.items()
        if document.source == wanted or (name and any(map(Path(origin).is_relative_to, places)))
    ]
    if not found:
        raise InputError(f"'{wanted}' is not in the index. `handrail index list` shows what is.")
    return list(dict.fromkeys(found))


def _starter_files() -> dict[str, Path]:
    paths = sorted(_STARTER_FOLDER.glob("*/*.md"))
    return {path.relative_to(_STARTER_FOLDER.parent).as_posix(): path for path in paths}


def _files(paths: Iterable[Path], outcome: Outcome) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        found = []
        for seen, inner in enumerate(_walk(path, outcome), 1):
            if seen > MAX_FILES:
                raise InputError(f"{path}: more than the limit of {MAX_FILES:,} files.")
            if inner.suffix.lower() in (*SUFFIXES, *_UNREAD_DOCUMENTS):
                found.append(inner)
            else:
                outcome.passed_over.append(_printable(str(inner)))
        if not found:
            outcome.failures.append(f"{_printable(str(path))}: the folder holds no documents.")
        yield from sorted(found)


def _walk(folder: Path, outcome: Outcome) -> Iterator[Path]:
    """Leaves out hidden files, and the lock files that Word and archivers leave behind."""

    def note(error: OSError) -> None:
        outcome.failures.append(f"{error.filename}: cannot be read ({error.strerror}).")

    for parent, folders, names in os.walk(folder, onerror=note):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        yield from (Path(parent, name) for name in names if not name.startswith((".", "~$")))


def _printable(name: str) -> str:
    """A file's name need not be valid Unicode, and may hold control characters."""
    decoded = unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))
    return "".join(x if x.isprintable() else " " for x in decoded)
