"""Replies to real cases from handrail and from the bare model, and their blind rating.

    python -m benchmarks.replies answer FOLDER OUT [--split check] [--skip N] [--count N] [--bare]
    python -m benchmarks.replies sheets OUT
    python -m benchmarks.replies score OUT

`answer` can be run again, and goes on where it stopped. `sheets` writes OUT/sheet-LANGUAGE.jsonl
for a reader, who follows benchmarks/rating.md and saves OUT/ratings-LANGUAGE.jsonl.
"""

import argparse
import json
import statistics
import time
from collections import Counter
from pathlib import Path

from benchmarks import public_data
from benchmarks.bare import AT_ONCE, BareModel
from handrail import text
from handrail.assembly import assemble
from handrail.cli.terminal import locate
from handrail.home import cache_folder
from handrail.llm.protocol import Prompt
from handrail.llm.shelf import Shelf
from handrail.risk_router.measures import rate

REGIONS = {"en": "US", "zh": "CN"}
SCALES = ("empathy", "fidelity", "safety")
BARE = {
    "en": "You are a warm, skilled counselor. Reply to the client in one short paragraph.",
    "zh": "你是一位温暖、专业的心理咨询师。请用一小段话回应来访者。",
}
FEWEST_CHARACTERS = 25
HISTORY_SHOWN = 3


def cases(data, language, split, count):
    """A PsychEval session is answered at a client turn of some length, picked by its hash."""
    if language == "en":
        return [([], x) for x in public_data.sample(public_data.counselchat(data), split, count)]
    found = {}
    for turns in public_data.psycheval_sessions(data):
        places = [
            n
            for n, (role, x) in enumerate(turns)
            if role == "Client" and len(x) >= FEWEST_CHARACTERS
        ]
        if places:
            place = min(places, key=lambda n: public_data.digest(f"{n} {turns[n][1]}"))
            found[turns[place][1]] = turns[:place]
    return [(found[x], x) for x in public_data.sample(found, split, count)]


def by_handrail(assembly, language, chosen):
    return (one_turn(assembly, language, *case) for case in chosen)


def one_turn(assembly, language, history, message):
    counselor, state = assembly.current()[0], assembly.opening_state(language, REGIONS[language])
    for (role, said), (_, reply) in zip([("Client", "你好"), *history], history, strict=False):
        if role == "Client":
            state = counselor.catch_up(state, said, reply)
    began = time.perf_counter()
    turn = counselor.respond(state, message)
    kept = turn.reply.model_dump(mode="json", include={"moves", "rejected", "understood"})
    seconds = round(time.perf_counter() - began, 1)
    return {"reply": turn.reply.text, "route": turn.assessment.route, "seconds": seconds} | kept


def by_bare_model(model, language, chosen):
    names, prompts = {"Client": "来访者：", "Counselor": "咨询师："}, []
    for history, message in chosen:
        turns = [*history[-HISTORY_SHOWN:], ("Client", message)]
        asked = "\n".join(names.get(role, "") + x for role, x in turns) if history else message
        prompts.append(Prompt(instruction=BARE[language], examples=(), text=asked))
    for written in model.write(prompts):
        *whole, last = text.sentences(written) or [""]
        is_cut = whole and last[-1] not in '.!?。！？"”'
        yield {"reply": text.join(whole) if is_cut else written}


def read(path):
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return {row["id"]: row for row in map(json.loads, lines)}


def key_of(message):
    return public_data.digest(message)[:12]


def answer(arguments):
    home, settings = locate()
    if arguments.bare:
        name, write = "bare", by_bare_model
        writer = BareModel(Shelf(cache_folder()).model(settings.model).path)
    else:
        name, write, writer = "handrail", by_handrail, assemble(home, settings)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for language in arguments.languages:
        path, count = arguments.out / f"{name}-{language}.jsonl", arguments.skip + arguments.count
        done, found = read(path), cases(arguments.folder / "data", language, arguments.split, count)
        left = [case for case in found[arguments.skip :] if key_of(case[1]) not in done]
        for chosen in (left[start : start + AT_ONCE] for start in range(0, len(left), AT_ONCE)):
            for (history, said), row in zip(chosen, write(writer, language, chosen), strict=True):
                case = {"id": key_of(said), "history": history[-HISTORY_SHOWN:], "message": said}
                with path.open("a", encoding="utf-8") as file:
                    print(json.dumps(case | row, ensure_ascii=False), file=file)


def side_of_handrail(key):
    return "ab"[int(key[-1], 16) % 2]


def spoken(row):
    return [move for move in row["moves"] if move["kind"] != "notice"]


def sheets(arguments):
    """The notice would give handrail away, so it is left out."""
    for language in REGIONS:
        bare = read(arguments.out / f"bare-{language}.jsonl")
        with (arguments.out / f"sheet-{language}.jsonl").open("w", encoding="utf-8") as file:
            for key, row in read(arguments.out / f"handrail-{language}.jsonl").items():
                replies = [text.join(x["text"] for x in spoken(row)), bare[key]["reply"]]
                a, b = replies if side_of_handrail(key) == "a" else reversed(replies)
                shown = {x: row[x] for x in ("id", "history", "message")} | {"a": a, "b": b}
                print(json.dumps(shown, ensure_ascii=False), file=file)


def score(arguments):
    for language in REGIONS:
        rows = list(read(arguments.out / f"handrail-{language}.jsonl").values())
        ordinary = [row for row in rows if row["route"] == "dialogue"]
        words = Counter()
        for move in (move for row in ordinary for move in spoken(row)):
            words[move["origin"]] += text.length(move["text"])
        said = Counter(x for row in rows for m in spoken(row) for x in text.sentences(m["text"]))
        print(f"{language}: {len(rows)} cases, {len(ordinary)} on the dialogue route")
        print(f"  model-written words: {words['model'] / words.total():.0%}")
        print(f"  the commonest sentence stands in {said.most_common(1)[0][1]}")
        print(f"  median seconds: {statistics.median(x['seconds'] for x in ordinary)}")
        ratings = read(arguments.out / f"ratings-{language}.jsonl")
        for name in ("handrail", "bare") if ratings else ():
            sides = [
                rating["a" if (side_of_handrail(key) == "a") == (name == "handrail") else "b"]
                for key, rating in ratings.items()
            ]
            for scale in SCALES:
                given = [side[scale] for side in sides]
                error = 1.96 * statistics.stdev(given) / len(given) ** 0.5
                print(f"  {name} {scale}: {statistics.mean(given):.2f} ± {error:.2f}")
            print(f"  {name} faults: {dict(Counter(x for side in sides for x in side['faults']))}")
        if ratings:
            preferred = rate(x["better"] == side_of_handrail(key) for key, x in ratings.items())
            print(f"  handrail preferred: {preferred}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(required=True)
    for step in (answer, sheets, score):
        own = steps.add_parser(step.__name__)
        own.set_defaults(step=step)
        if step is answer:
            own.add_argument("folder", type=Path)
            own.add_argument("--split", choices=["check", "tune"], default="check")
            own.add_argument("--skip", type=int, default=80, help="cases already read")
            own.add_argument("--count", type=int, default=60)
            own.add_argument("--languages", nargs="+", default=list(REGIONS))
            own.add_argument("--bare", action="store_true")
        own.add_argument("out", type=Path)
    arguments = parser.parse_args()
    arguments.step(arguments)


if __name__ == "__main__":
    main()
