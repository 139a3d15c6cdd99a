"""Finding a data set's files, in folders and in archives."""

import lzma
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from handrail.decoding import MAX_FILE_BYTES, decode, read_bytes
from handrail.errors import InputError

MAX_FILES = 20_000
MAX_ARCHIVE_BYTES = 2 * 2**30
ARCHIVES = ("*.tar", "*.tar.xz", "*.tgz")


def files_in(path: Path, patterns: Sequence[str]) -> list[Path]:
    """A file that is named is taken whatever its name."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"{path}: there is no such file or folder.")
    found = []
    for count, each in enumerate(path.rglob("*")):
        if count >= MAX_FILES:
            raise InputError(f"{path}: holds more than {MAX_FILES:,} files. Name a smaller folder.")
        if _matches(each.name, patterns) and each.is_file():
            found.append(each)
    if not found:
        raise InputError(f"{path}: holds no file named like {', '.join(patterns)}.")
    return sorted(found)


def texts_in(files: Sequence[Path], patterns: Sequence[str]) -> Iterator[tuple[PurePosixPath, str]]:
    """Each file, or of an archive the members that match. Nothing is unpacked to disk."""
    for file in files:
        if _matches(file.name, ARCHIVES):
            yield from _members(file, patterns)
        else:
            yield PurePosixPath(file.as_posix()), decode(read_bytes(file), file)


def _members(file: Path, patterns: Sequence[str]) -> Iterator[tuple[PurePosixPath, str]]:
    try:
        with tarfile.open(file) as archive:
            for count, member in enumerate(archive):
                if count >= MAX_FILES or member.offset_data + member.size > MAX_ARCHIVE_BYTES:
                    limit = f"{MAX_FILES:,} files or {MAX_ARCHIVE_BYTES >> 30} GB"
                    raise InputError(f"{file}: unpacks to more than {limit}.")
                name = PurePosixPath(file.as_posix(), member.name.lstrip("/"))
                if not member.isfile() or not _matches(name.name, patterns):
                    continue
                if member.size > MAX_FILE_BYTES:
                    raise InputError(f"{name}: larger than {MAX_FILE_BYTES >> 20} MB.")
                if content := archive.extractfile(member):
                    yield name, decode(content.read(), name)
    except (tarfile.TarError, EOFError, lzma.LZMAError, zlib.error):
        raise InputError(f"{file}: the archive is damaged or cut short.") from None


def _matches(name: str, patterns: Sequence[str]) -> bool:
    unpacked = name.lower().removesuffix(".gz")
    return not name.startswith(".") and any(fnmatch(unpacked, each) for each in patterns)
