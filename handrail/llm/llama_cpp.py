"""A GGUF model in this process, driven so that a prompt always gives the same bytes.

With 4-bit weights the logits depend on where the prompt is cut into batches. So the cuts are a
function of the prompt alone: its fixed part is read by itself, from an empty context, and the
rest after it. The state after the fixed part is saved, and a warm call restores exactly what a
cold call computes. llama-cpp-python's own prefix reuse and sampling are never used.
"""

import ctypes
import hashlib
import os
import threading
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import llama_cpp
import numpy as np
from jinja2 import TemplateError
from numpy.typing import NDArray
from scipy.special import softmax

from handrail.errors import ModelError, NotReadyError, SettingsError
from handrail.llm.chat_template import ChatTemplate
from handrail.llm.presets import abilities_of
from handrail.llm.protocol import GREEDY, RETRY_TEMPERATURE, Line, Prompt, Sampling, Usage
from handrail.llm.shelf import Pinned

CONTEXT_TOKENS = 4096
_SAVED_STATES = 6
_CANDIDATES = 20
# llama.cpp multiplies packed weights by four tokens at once, and by any left over one by one.
_GROUP = 4
_SPECIAL = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED


@dataclass(frozen=True)
class _Picker:
    chance: np.random.Generator
    temperature: float

    def pick(self, logits: NDArray[np.float32]) -> int:
        if not self.temperature:
            return int(logits.argmax())
        candidates = np.flatnonzero(logits >= np.partition(logits, -_CANDIDATES)[-_CANDIDATES])
        noise = self.chance.gumbel(size=len(candidates))
        return int(candidates[(logits[candidates] / self.temperature + noise).argmax()])


class LlamaCppModel:
    def __init__(
        self,
        file: Pinned,
        threads: int | None = None,
        gpu_layers: int = 0,
        context: int = CONTEXT_TOKENS,
    ) -> None:
        if gpu_layers and not llama_cpp.llama_supports_gpu_offload():
            raise SettingsError(
                "`gpu_layers` is set, but llama-cpp-python was built for no GPU, or finds none."
            )
        self.fingerprint = file.sha256
        threads = threads or default_threads()
        try:
            self._llama = llama_cpp.Llama(
                str(file.path),
                n_ctx=context,
                n_threads=threads,
                n_threads_batch=threads,
                n_gpu_layers=gpu_layers,
                flash_attn=False,
                verbose=False,
            )
            self._vocabulary = llama_cpp.llama_model_get_vocab(self._llama.model)
            self._template = ChatTemplate(
                self._llama.metadata["tokenizer.chat_template"],
                bos=self._spelling(self._llama.token_bos()),
                eos=self._spelling(self._llama.token_eos()),
            )
        except (ValueError, KeyError, TemplateError) as error:
            raise NotReadyError(
                f"The model {file.path} is damaged, or is no chat model that llama.cpp can load. "
                "Replace it, or name a preset and run `handrail setup`."
            ) from error
        self.abilities = abilities_of(self._llama.metadata["general.architecture"])
        self.usage = Usage()
        self._lock = threading.Lock()
        self._saved: OrderedDict[str, tuple[int, ctypes.Array[ctypes.c_uint8]]] = OrderedDict()
        self._text_read: tuple[str, list[int]] | None = None
        self._place = 0
        """How many of the context's tokens still count."""

    def prepare(self, prompt: Prompt) -> None:
        with self._lock:
            self._start_from(self._template.frame(prompt).before)

    def write(self, prompt: Prompt, lines: Sequence[Line], attempt: int = 0) -> list[str]:
        seed = hashlib.sha256(f"{attempt}:{prompt.text}".encode()).digest()
        picker = _Picker(np.random.default_rng(list(seed)), RETRY_TEMPERATURE if attempt else 0)
        written = []
        with self._lock:
            pending = self._read(prompt)
            for line in lines:
                self._evaluate(pending + self.tokenize(line.opening))
                finished, pending = self._finish(line, picker)
                written.append((line.opening + finished).strip())
        return written

    def answer(self, prompt: Prompt, max_tokens: int, sampling: Sampling = GREEDY) -> str:
        """The model's whole turn, unguided."""
        picker = _Picker(np.random.default_rng(sampling.seed), sampling.temperature)
        with self._lock:
            self._evaluate(self._read(prompt))
            return self._finish(Line(max_tokens=max_tokens), picker, end=b"\0")[0].strip()

    def choose(self, prompt: Prompt, options: Sequence[str]) -> list[float]:
        with self._lock:
            self._evaluate(self._read(prompt))
            logits = self._logits()[[self.tokenize(option)[0] for option in options]]
        return [float(share) for share in softmax(logits.astype(np.float64))]

    def tokenize(self, text: str) -> list[int]:
        """Tokens for text that must stay text, even where it spells a special token."""
        tokens = []
        for token in self._llama.tokenize(text.encode(), add_bos=False, special=False):
            # llama.cpp parses user-defined tokens, such as <think>, whatever it is told.
            if self._is_special(token):
                for character in self._spelling(token):
                    tokens += self._llama.tokenize(character.encode(), add_bos=False)
            else:
                tokens.append(token)
        return tokens

    def _read(self, prompt: Prompt) -> list[int]:
        """Read up to the end of the text, and return the tokens that must follow it.

        The text is a batch of its own, so a second draft need not read it again.
        """
        frame = self._template.frame(prompt)
        text = self.tokenize(prompt.text)
        after = self._llama.tokenize(frame.after.encode(), add_bos=False, special=True)
        if not prompt.ending:
            # One token is kept back, since reading it gives the logits.
            text, after = text + after[:-1], after[-1:]
        if self._text_read == (frame.before, text):
            self._place = self._saved[frame.before][0] + len(text)
        else:
            self._start_from(frame.before)
            self._evaluate(text)
            self._text_read = (frame.before, text)
        return self.tokenize(prompt.ending) + after

    def _start_from(self, fixed: str) -> None:
        context = self._llama.ctx
        self._text_read = None
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(context), False)
        self._place = 0
        if fixed in self._saved:
            self._saved.move_to_end(fixed)
            count, state = self._saved[fixed]
            if not llama_cpp.llama_state_seq_set_data(context, state, len(state), 0):
                raise ModelError("llama.cpp could not restore a saved prompt.")
            self._place = count
            return
        self._evaluate(self._llama.tokenize(fixed.encode(), add_bos=False, special=True))
        self._forget_the_rest()
        state = (ctypes.c_uint8 * llama_cpp.llama_state_seq_get_size(context, 0))()
        llama_cpp.llama_state_seq_get_data(context, state, len(state), 0)
        self._saved[fixed] = (self._place, state)
        if len(self._saved) > _SAVED_STATES:
            self._saved.popitem(last=False)

    def _finish(self, line: Line, picker: _Picker, end: bytes = b"\n") -> tuple[str, list[int]]:
        """The line's text, and those of its tokens that the model has yet to read."""
        shunned, endings = self._single_tokens(line.shunned), self._single_tokens(line.cuts)
        cuts = {end: "", **{cut.encode(): mark for cut, mark in line.cuts.items()}}
        spelled, starts = b"", list[int]()
        for count in range(line.max_tokens):
            logits = self._logits().copy()
            logits[shunned + endings * (count < line.min_tokens)] = -np.inf
            token = picker.pick(logits)
            if self._is_special(token):
                break
            starts.append(len(spelled))
            spelled += self._llama.detokenize([token])
            if found := [(spelled.find(cut), -len(cut), cut) for cut in cuts if cut in spelled]:
                place, _, cut = min(found)
                spelled = spelled[:place] + cuts[cut].encode()
                # The next line must follow what is kept, and not what was cut off.
                changed = bisect_right(starts, place) - 1
                self._place -= len(starts) - 1 - changed
                unread = self.tokenize(spelled[starts[changed] :].decode(errors="ignore"))
                return spelled.decode(errors="replace"), unread
            self._evaluate([token], is_written=True)
        return spelled.decode(errors="replace"), []

    def _single_tokens(self, words: Iterable[str]) -> list[int]:
        return [tokens[0] for tokens in map(self.tokenize, words) if len(tokens) == 1]

    def _evaluate(self, tokens: list[int], is_written: bool = False) -> None:
        if self._place + len(tokens) > (room := self._llama.n_ctx()):
            raise ModelError(f"The prompt does not fit the context of {room} tokens.")
        for start in range(0, len(tokens), self._llama.n_batch):
            self._decode(tokens[start : start + self._llama.n_batch])
        if is_written:
            self.usage.written += len(tokens)
        else:
            self.usage.read += len(tokens)

    def _decode(self, tokens: list[int]) -> None:
        """Filling up the last group is quicker than reading two or three tokens singly."""
        spare = -len(tokens) % _GROUP if len(tokens) % _GROUP > 1 else 0
        size = min(len(tokens) + spare, self._llama.n_ctx() - self._place)
        filled = (llama_cpp.llama_token * size)(*tokens)
        wanted = (ctypes.c_int8 * size)()
        wanted[len(tokens) - 1] = True
        batch = llama_cpp.llama_batch_get_one(filled, size)
        batch.logits = wanted
        self._forget_the_rest()
        if llama_cpp.llama_decode(self._llama.ctx, batch):
            raise ModelError("llama.cpp could not read the prompt.")
        self._place += len(tokens)

    def _forget_the_rest(self) -> None:
        memory = llama_cpp.llama_get_memory(self._llama.ctx)
        llama_cpp.llama_memory_seq_rm(memory, -1, self._place, -1)

    def _logits(self) -> NDArray[np.float32]:
        pointer = llama_cpp.llama_get_logits_ith(self._llama.ctx, -1)
        return np.ctypeslib.as_array(pointer, shape=(self._llama.n_vocab(),))

    def _is_special(self, token: int) -> bool:
        return bool(llama_cpp.llama_vocab_get_attr(self._vocabulary, token) & _SPECIAL)

    def _spelling(self, token: int) -> str:
        if token < 0:
            return ""
        return self._llama.detokenize([token], special=True).decode(errors="replace")


def describe_build() -> str:
    """The version and the processor features that this build's arithmetic depends on."""
    return f"{llama_cpp.__version__} {llama_cpp.llama_print_system_info().decode()}"


def default_threads() -> int:
    """Past a few cores memory is the limit, and threads that share a core only get in the way."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, max(4, (cores or 1) // 2), 16)
