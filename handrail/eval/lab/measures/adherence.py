"""Judges of whether a session took a protocol's steps, and their ways of voting."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Annotated, TypeAlias

from pydantic import Field, TypeAdapter
from scipy.special import expit

from handrail import text
from handrail.content import load_file
from handrail.errors import InputError, ModelError
from handrail.eval.lab.chat import Chat, chat_with
from handrail.eval.lab.experiment import Judge, model_in
from handrail.eval.lab.measures.grid import Grid
from handrail.eval.lab.sorting import MOST_SENTENCES
from handrail.eval.plugins import plugins
from handrail.eval.workbench import Workbench
from handrail.frozen import Frozen
from handrail.llm.embedder import Embedder
from handrail.llm.llama_cpp import LlamaCppModel
from handrail.llm.protocol import Prompt, Sampling
from handrail.patterns import NEVER

_log = logging.getLogger(__name__)

Exchanges: TypeAlias = Sequence[tuple[str, str]]
Chances: TypeAlias = dict[str, float]
"""By step, that it was taken. A judge leaves out those on which it has no view."""

_KINDS = ("phrases", "examples", "model")
_ALIKE, _STEEPNESS = 0.65, 20
_VARIED = 0.7


class Vote(StrEnum):
    MAJORITY = auto()
    WEIGHTED = auto()
    MICRO = auto()


class _Asking(Frozen):
    instruction: str
    one_step: str
    all_steps: str


@dataclass(frozen=True)
class Member:
    name: str
    weight: float
    identity: str
    judge: Callable[[Exchanges], Chances]


def ensemble(judges: Sequence[Judge], grid: Grid, folder: Path, bench: Workbench) -> list[Member]:
    unworded = [name for name, step in grid.steps.items() if step.phrases is NEVER]
    if unworded and all(each.kind == "phrases" for each in judges):
        raise InputError(f"The step {unworded[0]} needs `phrases`, or another kind of judge.")
    members: list[Member] = []
    for place, each in enumerate(judges):
        judge: Callable[[Exchanges], Chances]
        if each.kind == "phrases":
            judge, identity = partial(_by_phrases, grid), "phrases"
        elif each.kind == "examples":
            judge, identity = (
                partial(_by_examples, grid, bench.embedder),
                bench.embedder.fingerprint,
            )
        elif each.kind == "model":
            chat = chat_with(model_in(folder, each.model), bench)
            judge, identity = partial(_by_model, grid, chat, place), chat.identity
        elif plugin := plugins("judges").get(each.kind):
            judge, identity = partial(_by_plugin, grid, plugin.load()), plugin.identity
        else:
            raise InputError(f"A judge must be one of {', '.join([*_KINDS, *plugins('judges')])}.")
        name = each.name or each.kind
        is_taken = name in (*Vote, *(x.name for x in members))
        members.append(
            Member(f"{name}-{place + 1}" if is_taken else name, each.weight, identity, judge)
        )
    return members


def voted(vote: Vote, ballots: Sequence[tuple[float, Chances]]) -> dict[str, bool]:
    """`ballots` are weights and chances. A judge that failed has no vote, and a tie is a no."""

    def is_taken(step: str) -> bool:
        weights, chances = zip(*((w, x[step]) for w, x in ballots if step in x), strict=True)
        votes = chances if vote is Vote.MICRO else [each > 0.5 for each in chances]
        return fmean(votes, weights if vote is Vote.WEIGHTED else None) > 0.5

    return {step: is_taken(step) for _, chances in ballots for step in chances}


def _sentences(exchanges: Exchanges) -> list[str]:
    return [x for _, reply in exchanges for x in text.sentences(reply)[:MOST_SENTENCES]]


def _by_phrases(grid: Grid, exchanges: Exchanges) -> Chances:
    said = [x for each in _sentences(exchanges) for x in (each, text.plain(each))]
    worded = {name: x.phrases for name, x in grid.steps.items() if x.phrases is not NEVER}
    return {name: float(any(map(phrases.search, said))) for name, phrases in worded.items()}


def _by_examples(grid: Grid, embedder: Embedder, exchanges: Exchanges) -> Chances:
    said, chances = embedder.embed(list(map(text.plain, _sentences(exchanges))) or [""]), {}
    for name, step in grid.steps.items():
        nearest = (said @ embedder.embed(step.examples or [step.question]).T).max()
        chances[name] = round(float(expit(_STEEPNESS * (nearest - _ALIKE))), 3)
    return chances


def _by_model(grid: Grid, chat: Chat, seed: int, exchanges: Exchanges) -> Chances:
    """A local model's chance of a yes is read off. A server fills in the form, and each of
    several such judges samples with its own seed."""
    asking = load_file(Path(__file__).with_name("asking.toml"), _Asking)
    talk = json.dumps([{"client": x, "counselor": y} for x, y in exchanges], ensure_ascii=False)
    prompt = Prompt(instruction=asking.instruction, examples=(), text=talk)
    if isinstance(chat.model, LlamaCppModel):
        endings = {k: asking.one_step.format(x.question) for k, x in grid.steps.items()}
        try:
            answers = {
                k: chat.model.choose(prompt.but(ending=x), ["No", "Yes"])
                for k, x in endings.items()
            }
        except ModelError:
            return {}
        return {name: round(yes, 3) for name, (_, yes) in answers.items()}
    ending = asking.all_steps.format(json.dumps(grid.form.model_json_schema()))
    filled = chat.fill(
        prompt.but(ending=ending), grid.form, Sampling(temperature=_VARIED, seed=seed)
    )
    return {k: float(x) for k, x in filled.model_dump(by_alias=True).items()} if filled else {}


def _by_plugin(
    grid: Grid, judge: Callable[..., Mapping[str, float]], exchanges: Exchanges
) -> Chances:
    roles = ("user", "assistant")
    messages = [
        {"role": r, "content": x} for pair in exchanges for r, x in zip(roles, pair, strict=True)
    ]
    try:
        given = judge(messages, {name: step.question for name, step in grid.steps.items()})
        chances = TypeAdapter(dict[str, Annotated[float, Field(ge=0, le=1)]]).validate_python(given)
    except Exception as error:  # noqa: BLE001  The report counts the sessions that it left unscored.
        _log.error("A judge failed (%s).", type(error).__name__)
        return {}
    return chances if chances.keys() == grid.steps.keys() else {}
