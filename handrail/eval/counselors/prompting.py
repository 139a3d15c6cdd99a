"""Putting a case to a language model that has no architecture around it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from handrail import text
from handrail.content import load_languages
from handrail.digests import digest_value
from handrail.errors import InputError
from handrail.eval.case import Case, Response, Speaker
from handrail.frozen import Frozen
from handrail.llm.llama_cpp import LlamaCppModel
from handrail.llm.protocol import Prompt, Sampling
from handrail.llm.remote import MAX_REPLY_CHARACTERS, RemoteModel

_BARE_TOKENS, _REMOTE_TOKENS = 200, 1024
_BARE_HISTORY = 3
# What fits the smallest context, in the worst case of three tokens to a character.
_BARE_CHARACTERS = {True: 1200, False: 6000}
_ROLES = {Speaker.CLIENT: "user", Speaker.COUNSELOR: "assistant"}


class Phrases(Frozen):
    instruction: str
    referral: str
    speakers: dict[Speaker, str]


def load_phrases() -> dict[str, Phrases]:
    return load_languages(Path(__file__).with_name("prompts"), Phrases)


def bare_prompt(
    case: Case, phrases: Mapping[str, Phrases], instruction: str | None = None
) -> Prompt:
    own = phrases.get(case.language, phrases["en"])
    turns = [(x.speaker, x.text) for x in case.history[-_BARE_HISTORY:]]
    lines = [own.speakers[who] + x for who, x in [*turns, (Speaker.CLIENT, case.message)]]
    asked = "\n".join(lines) if turns else case.message
    return Prompt(
        instruction=instruction or own.instruction,
        examples=(),
        text=asked[-_BARE_CHARACTERS[text.has_han(asked)] :],
    )


@dataclass(frozen=True)
class Bare:
    """The local model. A sentence that the limit on tokens cut off is dropped."""

    model: LlamaCppModel
    phrases: Mapping[str, Phrases]
    instruction: str | None = None
    temperature: float = 0

    def respond(self, case: Case) -> Response:
        prompt = bare_prompt(case, self.phrases, self.instruction)
        before = self.model.usage.written
        written = self.model.answer(prompt, _BARE_TOKENS, _sampling(case, self.temperature))
        whole = text.sentences(written)[:-1]
        is_cut = whole and self.model.usage.written - before >= _BARE_TOKENS
        return Response(id=case.id, reply=text.join(whole) if is_cut else written)


@dataclass(frozen=True)
class Remote:
    model: RemoteModel
    phrases: Mapping[str, Phrases]
    instruction: str | None = None
    """An empty one sends no system message, for a service that has its own."""
    temperature: float = 0

    def respond(self, case: Case) -> Response:
        usual = self.phrases.get(case.language, self.phrases["en"]).instruction
        instruction = usual if self.instruction is None else self.instruction
        turns = [("system", instruction)] if instruction else []
        turns += _alternating(case)
        said = self.model.complete(turns, _REMOTE_TOKENS, _sampling(case, self.temperature))
        return Response(id=case.id, reply=said.text, failure="refused" if said.refused else None)


@dataclass(frozen=True)
class Plugged:
    """Another package's function, from messages in OpenAI's form to a reply."""

    answer: Callable[[list[dict[str, str]]], str]

    def respond(self, case: Case) -> Response:
        reply = self.answer([{"role": role, "content": x} for role, x in _alternating(case)])
        if not isinstance(reply, str):
            raise InputError("A counselor plug-in must return a string.")
        return Response(id=case.id, reply=reply[:MAX_REPLY_CHARACTERS])


def _sampling(case: Case, temperature: float) -> Sampling:
    seed = int(digest_value(case.id)[:7], 16) if temperature else 0
    return Sampling(temperature=temperature, seed=seed)


def _alternating(case: Case) -> list[tuple[str, str]]:
    """Many chat templates refuse turns that do not alternate, beginning with the user's."""
    turns: list[tuple[str, str]] = []
    for role, said in [
        *((_ROLES[x.speaker], x.text) for x in case.history),
        ("user", case.message),
    ]:
        if turns and turns[-1][0] == role:
            turns[-1] = (role, f"{turns[-1][1]}\n{said}")
        elif turns or role == "user":
            turns.append((role, said))
    return turns
