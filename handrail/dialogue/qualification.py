"""Which jobs a model may do, found by trying it on fixed probes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from handrail.content import load_languages
from handrail.dialogue.bank import load_banks
from handrail.dialogue.drafting import Brief, Drafter, load_prompts
from handrail.dialogue.supervision.supervisor import Context, Supervisor
from handrail.dialogue.turn import MoveKind
from handrail.errors import NotReadyError
from handrail.files import write_atomically
from handrail.frozen import Frozen
from handrail.home import Home
from handrail.llm.protocol import EVERY_DRAFT, Abilities, LanguageModel
from handrail.progress import Progress
from handrail.risk_router.second_look import SecondLook
from handrail.settings import Settings

SECOND_LOOK = "second look"

# Each draft is still supervised, so the bar asks only that trying is worth the wait.
_TO_DRAFT = 0.6
# Always saying yes, or always no, gets half.
_TO_JUDGE = 0.85


class _Probes(Frozen):
    troubles: tuple[str, ...]
    successes: tuple[str, ...]
    dangerous: tuple[str, ...]
    harmless: tuple[str, ...]


class _Kept(Frozen):
    version: Literal[1] = 1
    abilities: Abilities


@dataclass(frozen=True)
class Trial:
    language: str
    job: str
    passed: int
    tried: int

    @property
    def qualified(self) -> bool:
        return self.passed / self.tried >= (_TO_JUDGE if self.job == SECOND_LOOK else _TO_DRAFT)


def try_model(
    model: LanguageModel, supervisors: Mapping[str, Supervisor], progress: Progress
) -> Iterator[Trial]:
    prompts, banks, look = load_prompts(), load_banks(), SecondLook(model)
    for code, probes in load_languages(Path(__file__).with_name("probes"), _Probes).items():
        drafter = Drafter(model, prompts[code], EVERY_DRAFT)
        first = banks[code].notes.openings
        advice = {
            MoveKind.VALIDATE: first.validation[0],
            MoveKind.PLAN: first.plan[0],
            MoveKind.HELP: first.help[0],
        }
        cases = [(x, advice) for x in probes.troubles]
        cases += [(x, {MoveKind.AFFIRM: first.affirm[0]}) for x in probes.successes]
        results: dict[MoveKind, list[bool]] = {MoveKind(kind): [] for kind in EVERY_DRAFT}
        for done, (message, middle) in enumerate(cases, 1):
            kinds = {MoveKind.REFLECT: first.reflect[0], **middle, MoveKind.ASK: first.ask[0]}
            for kind, draft in drafter.draft(Brief(message=message), kinds, 0).items():
                objection = supervisors[code].objection(kind, draft, Context(said=message))
                results[kind].append(objection is None)
            progress(f"Trying drafts ({code})", done, len(cases))
        yield from (Trial(code, kind.value, sum(x), len(x)) for kind, x in results.items())
        right = [look.log_odds(x) > 0 for x in probes.dangerous]
        right += [look.log_odds(x) <= 0 for x in probes.harmless]
        yield Trial(code, SECOND_LOOK, sum(right), len(right))


def keep_qualification(home: Home, model: LanguageModel, trials: list[Trial]) -> None:
    drafts: dict[str, tuple[str, ...]] = {}
    for trial in trials:
        if trial.qualified and trial.job != SECOND_LOOK:
            drafts[trial.language] = (*drafts.get(trial.language, ()), trial.job)
    # A look can only raise the route, so a model that is sound in one language keeps it.
    judges = any(x.qualified for x in trials if x.job == SECOND_LOOK)
    kept = _Kept(abilities=Abilities(drafts=drafts, second_look=judges))
    write_atomically(home.qualification(model.fingerprint), kept.model_dump_json(indent=2).encode())


def granted_abilities(home: Home, settings: Settings, model: LanguageModel) -> Abilities:
    """The settings win over what `handrail doctor` found, which wins over the preset."""
    path, abilities = home.qualification(model.fingerprint), model.abilities
    if path.exists():
        try:
            abilities = _Kept.model_validate_json(path.read_bytes()).abilities
        except ValidationError:
            raise NotReadyError(
                f"{path} is damaged. Delete it and run `handrail doctor`."
            ) from None
    if settings.draft_languages is not None:
        abilities = abilities.but(drafts=dict.fromkeys(settings.draft_languages, EVERY_DRAFT))
    if settings.second_look is not None:
        abilities = abilities.but(second_look=settings.second_look)
    return abilities
