"""A run's folder, in which each stage records what it read, used and wrote."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from handrail import __version__
from handrail.digests import digest_file, digest_value
from handrail.errors import InputError
from handrail.files import write_atomically
from handrail.frozen import Frozen
from handrail.home import cache_folder

Shape = TypeVar("Shape", bound=BaseModel)

CASES, SCHEMA, VOCABULARY = "cases.jsonl", "case.schema.json", "vocabulary.json"
RESPONSES, COSTS = "responses.jsonl", "costs.jsonl"
JUDGEMENTS, RUBRIC, CALIBRATION = "judgements.jsonl", "rubric.json", "calibration.json"
FIGURES, RESULTS, REPORT = "figures.jsonl", "results.json", "report.html"
CASES_CSV, SUMMARY_CSV = "cases.csv", "summary.csv"
EXPERIMENT, PERSONAS = "experiment.json", "personas.jsonl"
COURSES, CODINGS = "courses.jsonl", "codings.jsonl"
COURSES_CSV, SESSIONS_CSV = "courses.csv", "sessions.csv"
MANIFEST = "manifest.dsse.json"


class Stage(StrEnum):
    EXPORT = "export"
    INFER = "infer"
    JUDGE = "judge"
    AGGREGATE = "aggregate"

    @property
    def record(self) -> str:
        return f"stage-{self}.json"


_WRITES = {
    Stage.EXPORT: (CASES, SCHEMA, VOCABULARY, EXPERIMENT, PERSONAS),
    Stage.INFER: (RESPONSES, COSTS, COURSES),
    Stage.JUDGE: (JUDGEMENTS, RUBRIC, CALIBRATION, CODINGS),
    Stage.AGGREGATE: (FIGURES, RESULTS, REPORT, CASES_CSV, SUMMARY_CSV, COURSES_CSV, SESSIONS_CSV),
}
_OWN_NAMES = (MANIFEST, *(x for stage in Stage for x in (stage.record, *_WRITES[stage])))
# What took time or money to make, and is not thrown away unasked.
_DEAR = (RESPONSES, JUDGEMENTS, COURSES)
_INCIDENTAL = "advice data empathy file instruction key_variable replies timeout train".split()


class Record(Frozen):
    """Files are given by name, with their SHA-256."""

    version: Literal[1] = 1
    release: str = __version__
    settings: dict[str, Any] = {}
    models: dict[str, str] = {}
    inputs: dict[str, str] = {}
    """From outside the run."""
    read: dict[str, str] = {}
    outputs: dict[str, str] | None = None
    """None until the stage has finished."""


@dataclass(frozen=True)
class Run:
    root: Path

    def __truediv__(self, name: str) -> Path:
        return self.root / name

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """The lock lies outside the folder, which must hold nothing but what is signed."""
        path = cache_folder() / "locks" / digest_value(ascii(self.root.resolve()))
        path.parent.mkdir(parents=True, exist_ok=True)
        if self.root.is_file():
            raise InputError(f"{self.root} is a file. Give the name of a folder.")
        try:
            with FileLock(path, timeout=0):
                for leftover in (x for name in _OWN_NAMES for x in self.root.glob(f".{name}.*")):
                    leftover.unlink()
                if not (self / Stage.EXPORT.record).exists() and any(self.root.glob("*")):
                    raise InputError(f"{self.root} holds other files. Give a new or empty folder.")
                yield
        except Timeout:
            raise InputError(f"Another command is working on {self.root}.") from None

    def benchmark(self) -> Self:
        if (self / EXPERIMENT).exists():
            raise InputError(f"{self.root} is a study. Use `handrail eval simulate` on it.")
        return self

    def record(self, stage: Stage) -> Record | None:
        return self.read(stage.record, Record) if (self / stage.record).exists() else None

    def finished(self, last: Stage) -> dict[Stage, Record]:
        """The stages up to `last`, if each was made from the files as they now stand."""
        records, written = {}, dict[str, str]()
        for stage in list(Stage)[: list(Stage).index(last) + 1]:
            record = self.record(stage)
            if not record or record.outputs is None or record.read != written:
                raise InputError(f"{self.root}: run `handrail eval {stage}` first.")
            self._check_unchanged(stage, _WRITES[stage])
            records[stage], written = record, written | record.outputs
        return records

    def begin(self, stage: Stage, wanted: Record, fresh: bool) -> None:
        """Go on with the work of the same stage, or else drop it and all that came of it."""
        dropped = self.outdated(stage, wanted, fresh)
        for path in [self / MANIFEST, *reversed(dropped)] if dropped else []:
            if path.name != stage.record:
                path.unlink(missing_ok=True)
        self.write(stage.record, wanted)

    def outdated(self, stage: Stage, wanted: Record, fresh: bool) -> list[Path]:
        """What `begin` would drop. It refuses to lose dear work unasked, and writes nothing."""
        before, later = self.record(stage), list(Stage)[list(Stage).index(stage) :]
        differing = [
            x for x in ("settings", "models", "inputs") if before and _differs(before, wanted, x)
        ]
        if before and not differing and not fresh:
            self._check_unchanged(stage, (*_DEAR, COSTS))
            later = []
        dropped = [self / x for each in later for x in (*_WRITES[each], each.record)]
        if not fresh and any(x.name in _DEAR and x.exists() and x.stat().st_size for x in dropped):
            raise InputError(
                f"{self.root} holds work that the {stage} stage did with other "
                f"{' and '.join(differing) or 'settings'}. "
                f"Use another folder, or discard that work with --fresh."
            )
        return dropped

    def was_changed(self, stage: Stage, name: str) -> bool:
        """Since the stage finished."""
        record = self.record(stage)
        then = (record.outputs or {}).get(name) if record else None
        return bool(then) and self._digests([name]).get(name) != then

    def finish(self, stage: Stage, record: Record) -> None:
        earlier = list(Stage)[: list(Stage).index(stage)]
        read = self._digests(name for each in earlier for name in _WRITES[each])
        self.write(stage.record, record.but(read=read, outputs=self._digests(_WRITES[stage])))

    def read(self, name: str, shape: type[Shape]) -> Shape:
        return self._parse((self / name).read_bytes(), name, shape)

    def write(self, name: str, value: BaseModel) -> None:
        write_atomically(self / name, value.model_dump_json(indent=1).encode() + b"\n")

    def read_lines(self, name: str, shape: type[Shape]) -> list[Shape]:
        """A last line that a kill cut short is left out."""
        lines = (self / name).read_bytes().split(b"\n")[:-1] if (self / name).exists() else []
        return [self._parse(line, name, shape) for line in lines]

    def write_lines(self, name: str, values: Iterable[BaseModel]) -> None:
        write_atomically(self / name, b"".join(map(line_of, values)))

    def _parse(self, written: bytes, name: str, shape: type[Shape]) -> Shape:
        try:
            return shape.model_validate_json(written)
        except ValidationError:
            raise InputError(f"{self / name} is damaged, or is from a later release.") from None

    def _digests(self, names: Iterable[str]) -> dict[str, str]:
        return {name: digest_file(self / name) for name in names if (self / name).is_file()}

    def _check_unchanged(self, stage: Stage, names: Iterable[str]) -> None:
        for name in names:
            if self.was_changed(stage, name):
                raise InputError(
                    f"{self / name} is not as the {stage} stage wrote it. "
                    "Put it back, or run that stage with --fresh."
                )


def line_of(value: BaseModel) -> bytes:
    return value.model_dump_json().encode() + b"\n"


def digests_of(files: Iterable[Path]) -> dict[str, str]:
    """By name, with as much of the folder as tells two of one name apart."""
    paths = list(dict.fromkeys(files))
    for depth in range(1, max((len(x.parts) for x in paths), default=0) + 1):
        names = ["/".join(x.parts[-depth:]).encode(errors="replace").decode() for x in paths]
        if len(set(names)) == len(paths):
            return dict(zip(names, map(digest_file, paths), strict=True))
    return {}


def _differs(before: Record, wanted: Record, part: str) -> bool:
    """Where a file lies, and how long a server is waited for, change no result."""

    def telling(value: Any) -> Any:
        if not isinstance(value, Mapping):
            return list(map(telling, value)) if isinstance(value, list) else value
        return {k: telling(x) for k, x in value.items() if k not in _INCIDENTAL and x is not None}

    return bool(telling(getattr(before, part)) != telling(getattr(wanted, part)))
