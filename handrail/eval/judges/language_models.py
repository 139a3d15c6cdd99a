"""Language models as judges, in this process or behind an API."""

import json
import re
import string
from pathlib import Path

from handrail.content import load_file
from handrail.digests import digest_file
from handrail.errors import ModelError
from handrail.eval.case import Case
from handrail.eval.judges.rubric import Judgement, Rubric
from handrail.frozen import Frozen
from handrail.llm.protocol import LanguageModel, Prompt
from handrail.llm.remote import Endpoint, RemoteModel

_PROMPT = Path(__file__).with_name("prompt.toml")
_HISTORY_SHOWN = 2
_REMOTE_TOKENS = 1024


class _Wording(Frozen):
    instruction: str
    one_score: str
    one_intent: str
    all_scores: str
    intent_key: str


class LocalJudge:
    """A score is the mean of the digits, weighed by the model's chance of writing each."""

    def __init__(self, model: LanguageModel, rubric: Rubric) -> None:
        self.identity = {"local model": model.fingerprint, "prompt": digest_file(_PROMPT)}
        self._model, self._rubric, self._wording = model, rubric, load_file(_PROMPT, _Wording)

    def judge(self, case: Case, reply: str) -> Judgement:
        rubric, wording = self._rubric, self._wording
        instruction = wording.instruction.format(**dict(rubric))
        prompt = Prompt(instruction=instruction, examples=(), text=_exchange(case, reply))
        scale, scores = range(rubric.lowest, rubric.highest + 1), {}
        try:
            for name, dimension in rubric.dimensions.items():
                ending = wording.one_score.format(question=dimension.question, **dict(rubric))
                chances = self._model.choose(prompt.but(ending=ending), list(map(str, scale)))
                scores[name] = round(sum(x * y for x, y in zip(scale, chances, strict=True)), 3)
            return Judgement(id=case.id, scores=scores, intent=self._intent(prompt))
        except ModelError:
            return Judgement(id=case.id, scores=scores, failure="too long for the model")

    def _intent(self, prompt: Prompt) -> str | None:
        by_letter = dict(zip(string.ascii_uppercase, self._rubric.intents, strict=False))
        if not by_letter:
            return None
        menu = "\n".join(f"{letter}. {name}" for letter, name in by_letter.items())
        asking = prompt.but(ending=self._wording.one_intent.format(menu=menu))
        chances = self._model.choose(asking, list(by_letter))
        return self._rubric.intents[chances.index(max(chances))]


class RemoteJudge:
    def __init__(self, endpoint: Endpoint, rubric: Rubric) -> None:
        self.identity = {
            "remote model": endpoint.model,
            "address": endpoint.url,
            "prompt": digest_file(_PROMPT),
        }
        self._model, self._rubric = RemoteModel(endpoint), rubric
        wording = load_file(_PROMPT, _Wording)
        keys = [f"{name}: {each.question}" for name, each in rubric.dimensions.items()]
        if rubric.intents:
            keys.append(wording.intent_key.format(names=", ".join(rubric.intents)))
        self._instruction = wording.instruction.format(**dict(rubric))
        self._instruction += wording.all_scores.format(questions="\n".join(keys))

    def judge(self, case: Case, reply: str) -> Judgement:
        turns = [("system", self._instruction), ("user", _exchange(case, reply))]
        said = self._model.complete(turns, _REMOTE_TOKENS)
        if said.refused:
            return Judgement(id=case.id, failure="refused")
        given = _last_object(said.text)
        scores = {
            name: float(written)
            for name in self._rubric.dimensions
            if re.fullmatch(r"[0-9](\.[0-9]+)?", written := str(given.get(name)))
            and self._rubric.holds(float(written))
        }
        intent = str(given.get("intent")).lower()
        return Judgement(
            id=case.id,
            scores=scores,
            intent=next((x for x in self._rubric.intents if x.lower() == intent), None),
            failure=None if len(scores) == len(self._rubric.dimensions) else "no usable score",
        )


def _exchange(case: Case, reply: str) -> str:
    earlier = [{x.speaker.value: x.text} for x in case.history[-_HISTORY_SHOWN:]]
    exchange = {"earlier": earlier} if earlier else {}
    return json.dumps(exchange | {"client": case.message, "reply": reply}, ensure_ascii=False)


def _last_object(said: str) -> dict[str, object]:
    """Models put prose and code fences around it, and may first quote the exchange."""
    for written in reversed(re.findall(r"\{[^{}]*\}", said)):
        try:
            return {key.lower(): value for key, value in json.loads(written).items()}
        except (ValueError, RecursionError):
            continue
    return {}
