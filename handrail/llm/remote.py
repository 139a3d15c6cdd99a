"""A model behind an OpenAI-compatible server, which the operator has named."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import urlsplit

import openai
from pydantic import BaseModel, Field

from handrail.addresses import is_loopback
from handrail.errors import BusyError, InputError, ModelError, RejectedError
from handrail.frozen import Frozen
from handrail.llm.protocol import GREEDY, Sampling, Usage

RETRIES = 4
"""After a time-out, 429 or 5xx. The wait is the server's Retry-After, or else doubles."""

MAX_REPLY_CHARACTERS = 50_000


class Endpoint(Frozen):
    url: str
    model: str
    key_variable: str | None = None
    """The environment variable that holds the API key. No other key is ever sent."""
    timeout: float = Field(120, gt=0, le=3600)


class Completion(Frozen):
    text: str
    refused: bool = False


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Counted(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Reply(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Counted | None = None


class RemoteModel:
    def __init__(self, endpoint: Endpoint, retries: int = RETRIES) -> None:
        key = os.environ.get(endpoint.key_variable, "") if endpoint.key_variable else "none"
        if not key.strip() or not key.isascii():
            raise InputError("The environment variable named for the API key holds none.")
        self.usage = Usage()
        self._endpoint = endpoint
        self._client = connect(endpoint.url, key.strip(), endpoint.timeout, retries)

    def complete(
        self, turns: Sequence[tuple[str, str]], max_tokens: int, sampling: Sampling = GREEDY
    ) -> Completion:
        """`turns` are roles and their words."""
        with naming_faults(self._endpoint.url, self._endpoint.timeout):
            try:
                raw = self._client.chat.completions.with_raw_response.create(
                    model=self._endpoint.model,
                    messages=[{"role": role, "content": x} for role, x in turns],  # type: ignore[misc]
                    max_tokens=max_tokens,
                    temperature=sampling.temperature,
                    seed=sampling.seed,
                )
            except openai.APIStatusError as error:
                if error.code in ("content_filter", "content_policy_violation"):
                    return Completion(text="", refused=True)
                raise
            reply = _Reply.model_validate_json(raw.content)
        counted, choice = reply.usage or _Counted(), reply.choices[0]
        self.usage.read += counted.prompt_tokens
        self.usage.written += counted.completion_tokens
        said = choice.message.content or choice.message.refusal or ""
        said = said.rpartition("</think>")[2].partition("<think>")[0]
        return Completion(
            text=said.strip()[:MAX_REPLY_CHARACTERS],
            refused=bool(choice.message.refusal) or choice.finish_reason == "content_filter",
        )


def connect(url: str, key: str, timeout: float, retries: int) -> openai.OpenAI:
    is_local = is_loopback(_check(url))
    return openai.OpenAI(
        base_url=url.rstrip("/").removesuffix("/chat/completions"),
        api_key=key,
        timeout=timeout,
        max_retries=retries,
        http_client=openai.DefaultHttpxClient(trust_env=not is_local, follow_redirects=False),
    )


@contextmanager
def naming_faults(url: str, timeout: float) -> Iterator[None]:
    """What a server says of a fault is never shown, since it may quote the prompt."""
    try:
        yield
    except openai.APITimeoutError:
        raise BusyError(f"{url} gave no answer in {timeout:g} s.") from None
    except openai.APIConnectionError:
        raise BusyError(f"{url} cannot be reached.") from None
    except openai.APIStatusError as error:
        raise _fault(url, error.status_code) from None
    except (openai.APIError, ValueError):
        raise BusyError(f"{url} answered with no chat completion.") from None


def _check(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            if parts.username or parts.password or parts.query:
                raise InputError("The address is recorded, so it may hold no password or query.")
            return parts.hostname
    except ValueError:
        pass
    raise InputError("The address must look like http://127.0.0.1:8080/v1.")


def _fault(url: str, status: int) -> ModelError:
    if status in (401, 403):
        return ModelError(f"{url} does not accept the API key ({status}).")
    if status in (404, 405) or status < 400:
        return ModelError(f"{url} has no such route or model ({status}). It often ends in /v1.")
    kind = RejectedError if status in (400, 413, 422) else BusyError
    return kind(f"{url} answered with status {status}.")
