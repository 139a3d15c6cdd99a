"""Drafting and judging by a model behind llama-server, Ollama or vLLM.

A draft's opening is sent as the start of the assistant's turn, which those servers continue. The
OpenAI protocol has no way to keep a word out, so `Line.shunned` and `min_tokens` go unheeded.
"""

import math
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from handrail.digests import digest_value
from handrail.errors import BusyError, ModelError, RejectedError
from handrail.llm.protocol import RETRY_TEMPERATURE, Abilities, Line, Prompt, Usage
from handrail.llm.remote import connect, naming_faults

_CANDIDATES = 20
# One dead server must not cost every call of every turn a time-out.
_REST_SECONDS = 5
# A server parses special tokens wherever they stand, and they are spelled with brackets.
_NO_BRACKETS = str.maketrans("<>[]", "‹›()")
_BEGUN_AFRESH = re.compile("[a-z][A-Z]")
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
_CONTINUING = {"continue_final_message": True, "add_generation_prompt": False}


class ServedModel:
    def __init__(self, url: str, name: str, key: str | None, timeout: float) -> None:
        self.fingerprint = digest_value([url, name])
        self.abilities = Abilities()
        self.usage = Usage()
        self._url, self._name, self._timeout = url, name, timeout
        self._completions = connect(url, key or "none", timeout, retries=0).chat.completions
        self._failed_at = -math.inf

    def prepare(self, prompt: Prompt) -> None:
        """The server keeps its own cache."""

    def write(self, prompt: Prompt, lines: Sequence[Line], attempt: int = 0) -> list[str]:
        written = list[str]()
        for line in lines:
            written.append(line.opening + self._finish(prompt, written, line, attempt))
        return [each.strip() for each in written]

    def choose(self, prompt: Prompt, options: Sequence[str]) -> list[float]:
        with self._calling():
            reply = self._ask(
                _messages(prompt), max_tokens=1, logprobs=True, top_logprobs=_CANDIDATES
            )
        found = reply.choices[0].logprobs if getattr(reply, "choices", None) else None
        if not (found and found.content and found.content[0].top_logprobs):
            raise ModelError(f"{self._url} gives no log-probabilities.")
        firsts = [(x.token.strip(), math.exp(x.logprob)) for x in found.content[0].top_logprobs]
        chances = [
            sum(chance for token, chance in firsts if token and option.startswith(token)) + 1e-9
            for option in options
        ]
        return [each / sum(chances) for each in chances]

    def _finish(self, prompt: Prompt, before: Sequence[str], line: Line, attempt: int) -> str:
        begun = ("".join(before) + line.opening).translate(_NO_BRACKETS)
        messages = _messages(prompt) + [{"role": "assistant", "content": begun}] * bool(begun)
        cuts, heard, own = {"\n": "", **line.cuts}, "", ""
        with (
            self._calling(),
            self._ask(
                messages,
                _CONTINUING if begun else {},
                temperature=RETRY_TEMPERATURE if attempt else 0,
                seed=attempt,
                max_tokens=line.max_tokens,
                stream=True,
            ) as stream,
        ):
            for chunk in stream:
                heard += "".join(each.delta.content or "" for each in chunk.choices)
                # Some servers say the opening back.
                own = "" if begun.startswith(heard) else heard.removeprefix(begun)
                self.usage.written += bool(own)
                if _BEGUN_AFRESH.fullmatch(begun[-1:] + own[:1]):
                    raise ModelError(
                        f"{self._url} does not go on from the start of the assistant's turn. "
                        "Its chat template must leave a last message of the assistant's open."
                    )
                if found := [(own.find(cut), -len(cut), cut) for cut in cuts if cut in own]:
                    place, _, cut = min(found)
                    return own[:place] + cuts[cut]
        return own

    def _ask(self, messages: list[Any], extra: dict[str, bool] | None = None, **given: Any) -> Any:
        given.setdefault("temperature", 0)
        return self._completions.create(
            model=self._name,
            messages=messages,
            extra_body=_NO_THINKING | (extra or {}),
            **given,
        )

    @contextmanager
    def _calling(self) -> Iterator[None]:
        if time.monotonic() < self._failed_at + _REST_SECONDS:
            raise BusyError(f"{self._url} failed a moment ago.")
        try:
            with naming_faults(self._url, self._timeout):
                yield
        except BusyError as error:
            if not isinstance(error, RejectedError):
                self._failed_at = time.monotonic()
            raise


def _messages(prompt: Prompt) -> list[dict[str, str]]:
    turns = [("system", prompt.instruction)]
    for example in prompt.examples:
        turns += [("user", example.given), ("assistant", example.answer)]
    turns.append(("user", (prompt.text + prompt.ending).translate(_NO_BRACKETS)))
    return [{"role": role, "content": content} for role, content in turns]
