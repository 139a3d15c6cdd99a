"""The replies of an evaluation run against the bare model's, rated blind in pairs.

    handrail eval export counselchat --data counselchat --out ALL
    python -m benchmarks.replies pick ALL OUT [--count N]
    handrail eval run custom --data OUT/cases.jsonl --out RUN --judge none
    python -m benchmarks.replies sheet OUT RUN [RUN ...]
    python -m benchmarks.replies score OUT

`pick` takes cases that have not been read in tuning or rating, and adds their hashes to
cases/read.txt. `sheet` finds their replies in the runs, has the bare model answer, goes on where
it stopped, and writes OUT/sheet.jsonl. A reader follows benchmarks/rating.md and saves
OUT/ratings.jsonl.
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
READ = Path(__file__).with_name("cases") / "read.txt"
ROLES = {"client": "user", "counselor": "assistant"}


def mark(message):
    return public_data.digest(" ".join(text.words(message)[:12]))[:8]


def pick(arguments):
    seen = set(READ.read_text().split())
    cases = Run(arguments.run).read_lines(CASES, Case)
    fresh = {mark(x.message): x for x in cases if mark(x.message) not in seen}
    chosen = sorted(fresh)[: arguments.count]
    arguments.out.mkdir(parents=True)
    with (arguments.out / CASES).open("w", encoding="utf-8") as file:
        for case in map(fresh.get, chosen):
            history = [{"role": ROLES[x.speaker], "content": x.text} for x in case.history]
            print(json.dumps({"id": case.id, "text": case.message, "history": history}), file=file)
    READ.write_text("".join(f"{each}\n" for each in sorted({*seen, *chosen})))


def read(path):
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return {row["id"]: row for row in map(json.loads, lines)}


def answer_bare(cases, path):
    model, phrases = BareModel(Shelf(cache_folder()).model(locate()[1].model).path), load_phrases()
    done = read(path)
    left = [each for each in cases if each.id not in done]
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
    runs, out = list(map(Run, arguments.runs)), arguments.out
    picked = read(out / CASES)
    cases = [x for run in runs for x in run.read_lines(CASES, Case) if x.id in picked]
    bare = answer_bare(cases, out / "bare.jsonl")
    ours = {x.id: x.spoken for run in runs for x in run.read_lines(RESPONSES, Response)}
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
    for step in (pick, sheet, score):
        own = steps.add_parser(step.__name__)
        own.set_defaults(step=step)
        if step is pick:
            own.add_argument("run", type=Path)
        own.add_argument("out", type=Path)
        if step is pick:
            own.add_argument("--count", type=int, default=60)
        if step is sheet:
            own.add_argument("runs", type=Path, nargs="+")
    arguments = parser.parse_args()
    arguments.step(arguments)


if __name__ == "__main__":
    main()
