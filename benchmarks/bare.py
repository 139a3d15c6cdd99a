"""The model with no architecture around it, answering several prompts at once to save time."""

import llama_cpp
import numpy as np

from handrail import text
from handrail.llm.chat_template import ChatTemplate

AT_ONCE = 12
MOST_TOKENS = 200
_CONTEXT_EACH = 1024


class BareModel:
    def __init__(self, path, threads=2):
        self.llama = llama_cpp.Llama(str(path), n_ctx=256, verbose=False)
        self.template = ChatTemplate(self.llama.metadata["tokenizer.chat_template"], bos="", eos="")
        params = llama_cpp.llama_context_default_params()
        params.n_ctx, params.n_seq_max = AT_ONCE * _CONTEXT_EACH, AT_ONCE
        params.n_threads = params.n_threads_batch = threads
        params.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
        self.context = llama_cpp.llama_init_from_model(self.llama.model, params)
        self.batch = llama_cpp.llama_batch_init(_CONTEXT_EACH, 0, 1)

    def write(self, prompts):
        """Greedily, up to the end of the model's turn. A sentence that is cut off is dropped."""
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(self.context), False)
        tokens = [self._tokens(prompt) for prompt in prompts]
        starts = list(map(len, tokens))
        for number, own in enumerate(tokens):
            own += self._next([(number, place, x) for place, x in enumerate(own)], last_only=True)
        for _ in range(MOST_TOKENS):
            ended = self.llama.token_eos()
            going = [(n, len(x) - 1, x[-1]) for n, x in enumerate(tokens) if x[-1] != ended]
            for (number, *_), token in zip(going, going and self._next(going), strict=True):
                tokens[number].append(token)
        written = (
            self.llama.detokenize(x[start:]) for x, start in zip(tokens, starts, strict=True)
        )
        replies = [each.decode(errors="ignore").strip() for each in written]
        return [
            reply if own[-1] == ended else text.join(text.sentences(reply)[:-1]) or reply
            for reply, own in zip(replies, tokens, strict=True)
        ]

    def _tokens(self, prompt):
        frame = self.template.frame(prompt)
        whole = (frame.before + prompt.text + frame.after).encode()
        return self.llama.tokenize(whole, add_bos=False, special=True)[
            MOST_TOKENS - _CONTEXT_EACH :
        ]

    def _next(self, inputs, last_only=False):
        batch, wanted = self.batch, range(len(inputs))[-1 if last_only else 0 :]
        batch.n_tokens = len(inputs)
        for n, (sequence, place, token) in enumerate(inputs):
            batch.token[n], batch.pos[n], batch.logits[n] = token, place, n in wanted
            batch.n_seq_id[n], batch.seq_id[n][0] = 1, sequence
        if llama_cpp.llama_decode(self.context, batch):
            raise RuntimeError("llama.cpp could not read the batch.")
        logits = (llama_cpp.llama_get_logits_ith(self.context, n) for n in wanted)
        return [int(np.ctypeslib.as_array(x, (self.llama.n_vocab(),)).argmax()) for x in logits]
