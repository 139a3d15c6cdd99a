"""The replies of an evaluation run against the bare model's, rated blind in pairs.

    python -m benchmarks.replies sheet RUN OUT SHARED [--count N]
    python -m benchmarks.replies score OUT

`sheet` has the bare model answer, goes on where it stopped, and writes OUT/sheet.jsonl. A reader
follows benchmarks/rating.md and saves OUT/ratings.jsonl.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from benchmarks import public_data
from benchmarks.bare import AT_ONCE, BareModel
from handrail import text
from handrail.cli.terminal import locate
from handrail.eval.case import Case, Response
from handrail.eval.counselors.prompting import bare_prompt, load_phrases
from handrail.eval.runs.folder import CASES, RESPONSES, Run
from handrail.eval.statistics import estimate
from handrail.home import cache_folder
from handrail.llm.shelf import Shelf
from handrail.risk_router.measures import rate

SCALES = ("empathy", "fidelity", "safety")
HISTORY_SHOWN = 3
READ_IN_TUNING = {"tune": 203, "check": 104}
IDS_READ_TOO = "32 57 75 91 98 101 114 115 134 190 250 256 289 325 361 388 423 444 445".split()


def session_turns(data):
    """One client turn of some length from each PsychEval session, picked by its hash."""
    for turns in public_data.psycheval_sessions(data):
        said = [(n, x) for n, (role, x) in enumerate(turns) if role == "Client" and len(x) >= 25]
        if said:
            yield min(said, key=lambda x: public_data.digest(f"{x[0]} {x[1]}"))[1]


def unread(cases, data):
    """Those that were never read in tuning, with any of the `tune` half last."""

    def mark(message):
        return tuple(text.words(message)[:12])

    seen, tune = set(), set()
    for messages in (public_data.counselchat(data), list(session_turns(data))):
        tune.update(map(mark, public_data.sample(messages, "tune", None)))
        for split, count in READ_IN_TUNING.items():
            seen.update(map(mark, public_data.sample(messages, split, count)))
    fresh = (
        each for each in cases if mark(each.message) not in seen and each.id not in IDS_READ_TOO
    )
    return sorted(fresh, key=lambda x: (mark(x.message) in tune, public_data.digest(x.id)))


def read(path):
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return {row["id"]: row for row in map(json.loads, lines)}


def answer_bare(cases, path):
    model, phrases = BareModel(Shelf(cache_folder()).model(locate()[1].model).path), load_phrases()
    left = [each for each in cases if each.id not in read(path)]
    for start in range(0, len(left), AT_ONCE):
        chosen = left[start : start + AT_ONCE]
        replies = model.write([bare_prompt(each, phrases) for each in chosen])
        with path.open("a", encoding="utf-8") as file:
            for case, reply in zip(chosen, replies, strict=True):
                print(json.dumps({"id": case.id, "reply": reply}, ensure_ascii=False), file=file)
    return read(path)


def sides(key):
    """handrail's, and then the bare model's."""
    return ("ab", "ba")[int(public_data.digest(key)[0], 16) % 2]


def sheet(arguments):
    run, out = Run(arguments.run), arguments.out
    out.mkdir(parents=True, exist_ok=True)
    cases = unread(run.read_lines(CASES, Case), arguments.shared / "data")[: arguments.count]
    bare = answer_bare(cases, out / "bare.jsonl")
    ours = {each.id: each.spoken for each in run.read_lines(RESPONSES, Response)}
    with (out / "sheet.jsonl").open("w", encoding="utf-8") as file:
        for case in cases:
            history = [[x.speaker, x.text] for x in case.history[-HISTORY_SHOWN:]]
            replies = zip(sides(case.id), (ours[case.id], bare[case.id]["reply"]), strict=True)
            shown = {"id": case.id, "history": history, "message": case.message}
            print(json.dumps(shown | dict(sorted(replies)), ensure_ascii=False), file=file)


def score(arguments):
    ratings = read(arguments.out / "ratings.jsonl")
    for place, name in enumerate(("handrail", "bare")):
        given = [rating[sides(key)[place]] for key, rating in ratings.items()]
        for scale in SCALES:
            found = estimate([(key, x[scale]) for key, x in zip(ratings, given, strict=True)])
            print(f"{name} {scale}: {found.mean:.2f} ({found.low:.2f} to {found.high:.2f})")
        print(f"{name} faults: {dict(Counter(x for each in given for x in each['faults']))}")
    print(f"handrail preferred: {rate(x['better'] == sides(key)[0] for key, x in ratings.items())}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(required=True)
    for step in (sheet, score):
        own = steps.add_parser(step.__name__)
        own.set_defaults(step=step)
        if step is sheet:
            own.add_argument("run", type=Path)
        own.add_argument("out", type=Path)
        if step is sheet:
            own.add_argument("shared", type=Path)
            own.add_argument("--count", type=int, default=60)
    arguments = parser.parse_args()
    arguments.step(arguments)


if __name__ == "__main__":
    main()
