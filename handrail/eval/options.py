"""What an evaluator chooses for each stage. The run records it."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from handrail.errors import InputError, describe
from handrail.frozen import Frozen
from handrail.llm.remote import Endpoint


class DataOptions(Frozen):
    dataset: str
    data: Path
    split: str | None = None
    limit: int | None = None
    seed: int = 0
    at_risk: tuple[str, ...] = ()


class CounselorOptions(Frozen):
    counselor: str = "handrail"
    model: str | None = None
    region: str | None = None
    temperature: float | None = None
    endpoint: dict[str, Any] = {}
    instruction: Path | None = None
    replies: Path | None = None
    train: Path | None = None
    train_at_risk: tuple[str, ...] = ()
    advice: Path | None = None
    empathy: Path | None = None


class JudgeOptions(Frozen):
    judge: str = "local"
    model: str | None = None
    endpoint: dict[str, Any] = {}
    rubric: str = "core"
    file: Path | None = None
    """Trained weights, or a filled sheet."""


def endpoint_of(given: dict[str, Any], prefix: str) -> Endpoint:
    if not {"url", "model"} <= set(given):
        raise InputError(f"An endpoint needs {prefix}url and {prefix}remote-model.")
    try:
        return Endpoint(**given)
    except ValidationError as error:
        raise InputError(f"Bad endpoint. {describe(error)}.") from None
