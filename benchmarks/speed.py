"""Times each stage of a turn, and the plain alternative in the same run.

    python -m benchmarks.speed [--language en]

The alternative is the same model under llama-cpp-python's own chat call, with the conversation and
the top three passages in its prompt, made to write as many tokens as handrail's reply has. It keeps
that library's prefix reuse. Both have read their fixed prompts before the clock starts.

It has a process of its own. Where two living threads of one process have run llama.cpp, OpenMP
stops spinning between steps, and both write a quarter slower.
"""

import argparse
import shutil
import tempfile
import time
import tomllib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial, wraps
from multiprocessing import get_context
from pathlib import Path

import llama_cpp

from handrail import text
from handrail.assembly import Assembly
from handrail.dialogue.casebook import Casebook
from handrail.dialogue.drafting import Drafter
from handrail.dialogue.guidance import Guide
from handrail.dialogue.supervision.supervisor import Supervisor
from handrail.dialogue.understanding import Listener
from handrail.home import Home, cache_folder
from handrail.llm.embedder import load_embedder, load_matchers
from handrail.llm.llama_cpp import LlamaCppModel, default_threads
from handrail.llm.shelf import Shelf
from handrail.retrieval.query import QueryMaker
from handrail.retrieval.retriever import Retriever
from handrail.risk_router.router import Router
from handrail.risk_router.second_look import SecondLook
from handrail.settings import load_settings
from handrail.storage.desk import Desk
from handrail.storage.store import Store

TALKS = tomllib.loads((Path(__file__).with_name("cases") / "talks.toml").read_text())["talks"]
INSTRUCTION = "You are a warm, skilled counselor. Answer the client, using the passages given."
OF_THE_MODEL = {
    "model: second look": [(SecondLook, "log_odds")],
    "model: judging fit": [(Guide, "_fit")],
    "model: drafting": [(Drafter, "draft")],
}
STAGES = OF_THE_MODEL | {
    "risk, fast layers": [(Router, "_read")],
    "listening": [(Listener, "understand"), (Listener, "gist")],
    "retrieval": [
        (QueryMaker, "__call__"),
        (Retriever, "search"),
        *((Casebook, name) for name in ("nearest", "reflections", "likeness")),
    ],
    "supervision": [(Supervisor, "objection")],
    "audit log": [(Desk, "_record")],
}


def time_stages():
    spent = Counter()

    def timed(stage, method):
        @wraps(method)
        def call(*given, **named):
            began = time.perf_counter()
            try:
                return method(*given, **named)
            finally:
                spent[stage] += time.perf_counter() - began

        return call

    for stage, methods in STAGES.items():
        for owner, name in methods:
            setattr(owner, name, timed(stage, getattr(owner, name)))
    return spent


class Plain:
    def __init__(self, path, threads):
        self.llama = llama_cpp.Llama(
            str(path), n_ctx=4096, n_threads=threads, n_threads_batch=threads, verbose=False
        )
        self.answer([], "Hello.", [], "Hello.")

    def answer(self, history, message, passages, like):
        """The history holds handrail's replies, so that both answer the same conversation."""
        context = "\n\n".join(passages)
        asked = {"role": "user", "content": f"Passages:\n{context}\n\nClient: {message}"}
        tokens = len(self.llama.tokenize(like.encode(), add_bos=False))
        self.llama.create_chat_completion(
            [{"role": "system", "content": f"{INSTRUCTION} /no_think"}, *history, asked],
            max_tokens=tokens,
            temperature=0,
            logit_bias={self.llama.token_eos(): -1e9},
        )
        return tokens


load_plain = cache(Plain)


def time_plain(path, threads, *given):
    plain, began = load_plain(path, threads), time.perf_counter()
    return plain.answer(*given), time.perf_counter() - began


def hold(desk, plain, talk, spent):
    """Yields each turn's figures."""
    retriever = desk.assembly.current()[0].retriever
    anything = replace(retriever, count=3, blend=replace(retriever.blend, floor=-1, off_topic=1))
    session, history = desk.open_session(talk["language"]), []
    for message in talk["messages"]:
        spent.clear()
        began = time.perf_counter()
        reply = desk.answer(*session, message).turn.reply
        figures = Counter(spent, turn=time.perf_counter() - began)
        passages = [each.text for each in anything.retrieve(message, talk["language"])]
        figures["tokens"], figures["plain"] = plain(history, message, passages, reply.text).result()
        for move in reply.moves:
            figures["drafted"] += text.length(move.text) * (move.origin == "model")
            figures["words"] += text.length(move.text)
        history += [
            {"role": "user", "content": message},
            {"role": "assistant", "content": reply.text},
        ]
        yield figures


def report(language, turns):
    total = sum(turns, Counter())
    of_model = sum(total[stage] for stage in OF_THE_MODEL)
    print(f"\n{language}: {len(turns)} turns, {total['tokens'] / len(turns):.0f} tokens a reply")
    rest = total["turn"] - sum(total[stage] for stage in STAGES)
    rows = {stage: total[stage] for stage in STAGES} | {"the rest": rest}
    for name, seconds in (rows | {"whole turn": total["turn"], "plain": total["plain"]}).items():
        print(f"  {name:20}{1000 * seconds / len(turns):8.0f} ms")
    print(f"  against the plain alternative: {total['turn'] / total['plain']:.0%} (aim: 50%)")
    print(f"  everything but the model: {1 - of_model / total['turn']:.1%} (aim: 5%)")
    print(f"  model-written words: {total['drafted'] / total['words']:.0%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--language", choices=("en", "zh"))
    wanted, own = parser.parse_args().language, Home.locate()
    settings = load_settings(own)
    pinned, threads = Shelf(cache_folder()).model(settings.model), settings.threads
    model, spent = LlamaCppModel(pinned, threads), time_stages()
    parts = (model, load_embedder(), load_matchers())
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn")) as other,
    ):
        plain = partial(other.submit, time_plain, pinned.path, threads or default_threads())
        home = Home(Path(folder))
        shutil.copytree(own.index, home.index)
        store = Store.create(home)
        for language in [wanted] if wanted else ["en", "zh"]:
            assembly = Assembly(home, settings.model_copy(update={"language": language}), *parts)
            with ThreadPoolExecutor(1) as brief:
                brief.submit(assembly.warm_up).result()
            desk, talks = Desk(store, assembly), [x for x in TALKS if x["language"] == language]
            report(language, [x for talk in talks for x in hold(desk, plain, talk, spent)])


if __name__ == "__main__":
    main()
