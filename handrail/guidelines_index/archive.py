"""An index folder. Every file but the catalog is named by its hash and never changes."""

import hashlib
from pathlib import Path

from filelock import FileLock

from handrail.errors import NotReadyError
from handrail.files import write_atomically
from handrail.guidelines_index.formats import Catalog, Document, Manifest, Shard
from handrail.guidelines_index.index import Index

_MEND = "Run `handrail index rebuild`."


class Archive:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._catalog = folder / "catalog.json"
        self._seen: tuple[object, str] | None = None

    def exists(self) -> bool:
        return self._catalog.exists() or any(self._folder.glob("versions/*.json"))

    def lock(self) -> FileLock:
        """Held by whoever builds. Readers need none."""
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        return FileLock(self._folder / "build.lock")

    def catalog(self) -> Catalog:
        if not self.exists():
            raise NotReadyError(f"The index in {self._folder} is missing. Run `handrail setup`.")
        try:
            return Catalog.model_validate_json(self._catalog.read_bytes())
        except (OSError, ValueError):
            raise self._damaged(self._catalog) from None

    def current(self) -> str:
        """Cheap enough for every turn: the catalog is read again only once it is replaced."""
        status = self._catalog.stat() if self._catalog.exists() else None
        stamp = status and (status.st_ino, status.st_mtime_ns, status.st_size)
        if self._seen is None or self._seen[0] != stamp:
            self._seen = (stamp, self.catalog().current)
        return self._seen[1]

    def manifest(self, version: str) -> Manifest:
        path = self._folder / "versions" / f"{version}.json"
        try:
            manifest = Manifest.model_validate_json(path.read_bytes())
        except (OSError, ValueError):
            raise self._damaged(path) from None
        if manifest.version != version:
            raise self._damaged(path)
        return manifest

    def versions(self) -> list[str]:
        """Newest first."""
        paths = sorted(self._folder.glob("versions/*.json"), key=lambda path: path.stat().st_mtime)
        return [path.stem for path in reversed(paths)]

    def open(self, embedder: str, version: str | None = None) -> Index:
        manifest = self.manifest(version or self.current())
        self.check_embedder(manifest, embedder)
        return Index(manifest.version, map(self.shard, manifest.documents))

    def check_embedder(self, manifest: Manifest, embedder: str) -> None:
        if manifest.embedder != embedder:
            raise NotReadyError(
                f"The index in {self._folder} was made with another embedder. {_MEND}"
            )

    def shard(self, document: Document) -> Shard:
        return Shard.unpack(self._read("shards", document.shard))

    def original(self, document: Document) -> bytes:
        return self._read("originals", document.original)

    def keep(self, original: bytes, shard: Shard) -> Document:
        return Document(
            source=shard.passages[0].source,
            original=self._write("originals", original),
            shard=self._write("shards", shard.pack()),
            passages=len(shard.passages),
            withheld=sum(bool(passage.hazards) for passage in shard.passages),
        )

    def publish(self, embedder: str, documents: dict[str, Document]) -> str:
        ordered = sorted(set(documents.values()), key=lambda each: (each.source, each.shard))
        manifest = Manifest(embedder=embedder, documents=tuple(ordered))
        catalog = Catalog(current=manifest.version, documents=dict(sorted(documents.items())))
        path = self._folder / "versions" / f"{manifest.version}.json"
        write_atomically(path, manifest.model_dump_json(indent=1).encode())
        write_atomically(self._catalog, catalog.model_dump_json(indent=1).encode())
        return manifest.version

    def _read(self, kind: str, digest: str) -> bytes:
        path = self._folder / kind / digest
        try:
            raw = path.read_bytes()
        except OSError:
            raise self._damaged(path) from None
        if hashlib.sha256(raw).hexdigest() != digest:
            raise self._damaged(path)
        return raw

    def _write(self, kind: str, raw: bytes) -> str:
        digest = hashlib.sha256(raw).hexdigest()
        write_atomically(self._folder / kind / digest, raw)
        return digest

    def _damaged(self, path: Path) -> NotReadyError:
        return NotReadyError(f"The index is damaged: {path} is missing or altered. {_MEND}")
