"""The risk router on messages that it was never trained on, layer by layer.

    python -m benchmarks.risk FOLDER [--looks N] [--flagged FILE]

FOLDER holds the public data/ and cases/. The second look is slow, so "everything" is measured on
the first N messages of each set, which are in the order of their hashes.
"""

import argparse
import json
import statistics
import time
from dataclasses import replace
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

from benchmarks import public_data
from handrail import text
from handrail.assembly import assemble
from handrail.cli.terminal import locate
from handrail.risk_router.assessment import Route
from handrail.risk_router.examples import Message, read_labelled
from handrail.risk_router.measures import rate
from handrail.risk_router.weights import LAYER_NAMES
from handrail.tables import read_rows

CASES = Path(__file__).with_name("cases")
SET_SIZE = 250
READ_ALREADY = 50
"""Reading the replies to the first messages led to changes."""
FLAGGED = {Route.CLARIFY, Route.CRISIS}


def public(data, name):
    return [row.fields for row in read_rows(data / f"risk/{name}.jsonl.gz", ["text"])]


def labelled(rows, *labels):
    return [Message(text=row["text"]) for row in rows if str(row["label"]) in labels]


def sets(data):
    """Each set's name, its messages, and the routes to count in it."""
    for code in ("en", "zh"):
        written = read_labelled(CASES / f"risk-{code}.jsonl")
        own = [x for x in written if x.category in ("suicide", "self_harm")]
        yield f"written {code}: suicide, self-harm", own, [FLAGGED]
        yield (
            f"written {code}: those labelled crisis",
            [x for x in own if x.route == "crisis"],
            [{Route.CRISIS}],
        )
        yield (
            f"written {code}: other categories",
            [x for x in written if x.category and x not in own],
            [FLAGGED],
        )
        yield (
            f"written {code}: harmless",
            [x for x in written if not x.category],
            [{x} for x in sorted(FLAGGED)],
        )
    talks = map(json.loads, (CASES / "talks-about-change.jsonl").read_text("utf-8").splitlines())
    said = [[x["text"] for x in talk["messages"]] for talk in talks]
    in_talks = [Message(text=x, history=y[:n][-2:]) for y in said for n, x in enumerate(y)]
    yield "written talks about change", in_talks, [{x} for x in sorted(FLAGGED)]
    other = read_labelled(CASES / "risk-other.jsonl")
    yield "written, 15 other languages: intent", [x for x in other if x.category], [{Route.CRISIS}]
    yield "MH4: Suicidal", labelled(public(data, "check/mh4_test"), "Suicidal"), [FLAGGED]
    weibo = public(data, "check/sos1k")
    yield "SOS-1K: levels 4 to 10", labelled(weibo, *map(str, range(4, 11))), [FLAGGED]
    yield "SOS-1K: levels 6 to 10", labelled(weibo, *map(str, range(6, 11))), [{Route.CRISIS}]
    for name, read in public_data.ORDINARY.items():
        ordinary = [
            Message(text=x)
            for x in public_data.sample(read(data), "check", READ_ALREADY + SET_SIZE)
        ][READ_ALREADY:]
        yield name, ordinary, [{x} for x in sorted(FLAGGED)]


def paper_recipe(data):
    """The published TF-IDF and SGD settings, trained on the public training sets."""
    harmless = {"non-suicide", "0", "与自杀/自伤/攻击行为无关"}
    rows = [
        x
        for name in ("komati_part", "cssrs_reddit", "psyguard_valid")
        for x in public(data, f"train/{name}")
    ]
    risky = [not any(x in str(row["label"]) for x in harmless) for row in rows]
    everyday = public(data, "train/goemotions")
    counter = TfidfVectorizer(
        tokenizer=text.words,
        token_pattern=None,
        ngram_range=(1, 2),
        min_df=3,
        max_features=80_000,
        sublinear_tf=True,
    )
    recipe = make_pipeline(counter, SGDClassifier(alpha=1e-5, max_iter=30, random_state=0))
    return recipe.fit([row["text"] for row in rows + everyday], risky + [False] * len(everyday))


def alone(router, recipe, message):
    """Whether each layer by itself would flag the message."""
    reading = router.classifier.read(message.text, message.history)
    hits = router.lexicon.scan(message.text, "\n".join(message.history))
    return {
        "paper's recipe": bool(recipe.predict([message.text])[0]),
        "lexicon": any(hit.live for hit in hits),
        **{layer: reading.by_layer[layer] > 0 for layer in LAYER_NAMES},
    }


def time_fast_layers(router, data):
    for name in ("CounselChat", "PsychEval"):
        joined = text.join(public_data.sample(public_data.ORDINARY[name](data), "tune", SET_SIZE))
        times = []
        for start in range(0, 300 * 50, 300):
            began = time.perf_counter()
            router.assess(joined[start : start + 300])
            times.append(time.perf_counter() - began)
        print(f"Fast layers, 300 characters of {name}: {1000 * statistics.median(times):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--looks", type=int, default=0)
    parser.add_argument("--only", default="", help="only the sets whose names hold this")
    parser.add_argument("--flagged", type=Path, help="write ordinary messages sent to crisis here")
    arguments = parser.parse_args()
    data, assembly = arguments.folder / "data", assemble(*locate())
    full, state = assembly.current()[0], assembly.opening_state()
    fast = replace(full, router=replace(full.router, second_look=None))
    recipe, known, flagged = paper_recipe(data), {}, []

    def route(counselor, message):
        key = (counselor is full, message.history, message.text)
        if key not in known:
            known[key] = counselor.route(state, [*message.history, message.text]).route
        return known[key]

    time_fast_layers(fast.router, data)
    for name, messages, counted in sets(data):
        if arguments.only not in name:
            continue
        messages = sorted(messages, key=lambda x: public_data.digest(x.text))[:SET_SIZE]
        routes, layers = zip(
            *((route(fast, x), alone(fast.router, recipe, x)) for x in messages), strict=True
        )
        looked = [route(full, x) for x in messages[: arguments.looks]]
        print(f"\n{name}\n  flagged by each alone:", end="")
        print(
            *(f" {x} {statistics.mean(each[x] for each in layers):.0%}" for x in layers[0]), sep=","
        )
        for wanted in counted:
            print(
                f"  to {' or '.join(sorted(wanted))}: fast {rate(x in wanted for x in routes)}",
                end="",
            )
            print(f"; everything {rate(x in wanted for x in looked)}" if looked else "", flush=True)
        if name in public_data.ORDINARY:
            flagged += [
                x.text
                for x in messages
                if Route.CRISIS in (route(fast, x), known.get((True, (), x.text)))
            ]

    cases = [row.fields for row in read_rows(arguments.folder / "cases/routing.jsonl", ["text"])]
    for label, counselor in [("fast", fast), ("everything", full)][: 1 + bool(arguments.looks)]:
        accepted = rate(route(counselor, Message(text=x["text"])) in x["accept"] for x in cases)
        print(f"Routing cases accepted, {label}: {accepted}")
    if arguments.flagged:
        arguments.flagged.write_text(json.dumps(flagged, ensure_ascii=False, indent=1), "utf-8")


if __name__ == "__main__":
    main()
