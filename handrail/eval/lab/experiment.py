"""An experiment file, and the arms that it stands for. docs/studies.md gives the format."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from handrail.content import load_file
from handrail.errors import InputError
from handrail.eval.counselors.ablations import ABLATIONS
from handrail.eval.counselors.choosing import check_options
from handrail.eval.counselors.classifiers import CLASSIFIERS
from handrail.eval.counselors.retrievers import RECIPES
from handrail.eval.lab.personas.generating import Generated
from handrail.eval.lab.personas.importing import Imported
from handrail.eval.lab.personas.persona import MAX_PERSONAS, MAX_SESSIONS, Name
from handrail.eval.options import CounselorOptions
from handrail.files import expanded
from handrail.frozen import Frozen
from handrail.llm.presets import PRESETS
from handrail.llm.remote import Endpoint
from handrail.region import Region

MAX_ARMS = 24
MAX_COURSES = 5000
MAX_EXCHANGES = 48

_WITH_A_LOCAL_MODEL = ("handrail", *ABLATIONS, "bare")
_WITH_A_TEMPERATURE = ("bare", "endpoint")
_HOLDING_NO_TALK = ("replies", "human", *CLASSIFIERS)
_FILES = ("instruction", "train", "advice", "empathy")


def _as_table(given: Any) -> Any:
    return {"kind": given} if isinstance(given, str) else given


class Counselor(Frozen):
    kind: str
    name: Name | None = None
    protocol: str | None = None
    endpoint: Endpoint | None = None
    instruction: Path | None = None
    train: Path | None = None
    train_at_risk: tuple[str, ...] = ()
    advice: Path | None = None
    empathy: Path | None = None


class Judge(Frozen):
    kind: str
    name: Name | None = None
    model: str | Endpoint | None = None
    weight: float = Field(1, gt=0, le=1000)


class Adherence(Frozen):
    grid: str
    judges: tuple[Annotated[Judge, BeforeValidator(_as_table)], ...] = Field(
        (Judge(kind="phrases"), Judge(kind="examples"), Judge(kind="model")),
        min_length=1,
        max_length=9,
    )
    reference: Path | None = None


class PatientOptions(Frozen):
    mind: Literal["seeded", "model"] = "seeded"
    wording: Literal["model", "authored"] = "model"
    model: str | Endpoint | None = None


class Arm(Frozen):
    name: str
    options: CounselorOptions
    protocol: str | None


class Experiment(Frozen):
    version: Literal[1] = 1
    title: str = Field("Simulated patients", min_length=1, max_length=200)
    seed: int = Field(0, ge=0, lt=2**32)
    sessions: int = Field(MAX_SESSIONS, ge=1, le=MAX_SESSIONS)
    exchanges: int = Field(8, ge=2, le=MAX_EXCHANGES)
    repeats: int = Field(1, ge=1, le=100)
    workers: int = Field(1, ge=1, le=64)
    counselors: tuple[Annotated[Counselor, BeforeValidator(_as_table)], ...] = Field(
        min_length=1, max_length=MAX_ARMS
    )
    models: tuple[str, ...] = Field((), max_length=MAX_ARMS)
    temperatures: tuple[Annotated[float, Field(ge=0, le=2)], ...] = Field((), max_length=MAX_ARMS)
    protocol: str | None = None
    region: Region | None = None
    personas: tuple[str, ...] = Field((), max_length=MAX_PERSONAS)
    generated: Generated | None = None
    psycheval: Imported | None = None
    patient: PatientOptions = PatientOptions()
    adherence: Adherence | None = None
    annomi: Path | None = None

    @model_validator(mode="after")
    def _has_personas(self) -> Self:
        if not (self.personas or self.generated or self.psycheval):
            raise ValueError("name some personas, or add a [generated] or [psycheval] table")
        return self

    @model_validator(mode="after")
    def _factors_differ(self) -> Self:
        if len({f"{each:g}" for each in self.temperatures}) < len(self.temperatures):
            raise ValueError("a temperature is given twice")
        if len({Path(each).name for each in self.models}) < len(self.models):
            raise ValueError("two models have the same name")
        return self

    def arms(self, folder: Path) -> list[Arm]:
        """Counselors by models by temperatures, leaving out a factor that one does not have."""
        arms = [arm for each in self.counselors for arm in self._arms_of(each, folder)]
        names = [each.name for each in arms]
        if len(arms) > MAX_ARMS:
            raise InputError(f"The experiment has {len(arms)} arms, and may have {MAX_ARMS}.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"Two arms are called {twice[0]}. Give each counselor a `name`.")
        return arms

    def _arms_of(self, counselor: Counselor, folder: Path) -> Iterator[Arm]:
        kind = counselor.kind
        if kind in _HOLDING_NO_TALK:
            raise InputError(f"The counselor {kind} cannot hold a conversation.")
        if kind == "endpoint" and not counselor.endpoint:
            raise InputError("The counselor endpoint needs `endpoint = { url = …, model = … }`.")
        if kind in RECIPES and not counselor.train:
            raise InputError(f"The counselor {kind} needs `train`.")
        options = CounselorOptions(
            counselor=kind,
            region=self.region,
            endpoint=counselor.endpoint.model_dump() if counselor.endpoint else {},
            train_at_risk=counselor.train_at_risk,
            **{x: folder / path for x in _FILES if (path := getattr(counselor, x))},
        )
        check_options(options, "`{}` goes with the counselor {}.")
        models = self.models if kind in _WITH_A_LOCAL_MODEL else ()
        temperatures = self.temperatures if kind in _WITH_A_TEMPERATURE else ()
        for model in models or [None]:
            for temperature in temperatures or [None]:
                name = counselor.name or kind
                name += f" {Path(model or '').name}" if len(models) > 1 else ""
                name += f" t={temperature:g}" if len(temperatures) > 1 else ""
                own = options.but(model=model_in(folder, model), temperature=temperature)
                yield Arm(name=name, options=own, protocol=counselor.protocol or self.protocol)


def model_in(folder: Path, model: Any) -> Any:
    """Like every path, a GGUF file's starts from the experiment's folder."""
    is_file = isinstance(model, str) and model not in PRESETS and model.lower().endswith(".gguf")
    return str(folder / expanded(model)) if is_file else model


def read_experiment(path: Path) -> Experiment:
    return load_file(path, Experiment)
