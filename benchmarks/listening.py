"""How well the ear hears messages that were written apart from its examples.

python -m benchmarks.listening
"""

import json
from pathlib import Path

from handrail.dialogue.bank import load_banks
from handrail.dialogue.understanding import Listener
from handrail.listening.ear import Ear
from handrail.listening.examples import NONE
from handrail.listening.labels import ABOUT_THE_PERSON, Intent
from handrail.llm.embedder import load_embedder, load_matchers
from handrail.risk_router.measures import rate
from handrail.tables import read_rows

CASES = Path(__file__).with_name("cases")


def in_talks_about_change(listener, code):
    """Each message but the first is heard as the answer to a question."""
    talks = map(json.loads, (CASES / "talks-about-change.jsonl").read_text("utf-8").splitlines())
    heard = [
        (x, listener.understand(x["text"], "?" if place else ""))
        for talk in talks
        if talk["language"] == code
        for place, x in enumerate(talk["messages"])
    ]
    return {
        "talks: harms heard in error": [x.harm_is_clear for _, x in heard],
        "talks: goodbyes heard": [x.intent is Intent.LEAVING for r, x in heard if r["leaves"]],
        "talks: others taken for asides": [
            x.intent not in ABOUT_THE_PERSON for r, x in heard if not r["leaves"]
        ],
        "talks: stances named": [x.stance == r["stance"] for r, x in heard if r["stance"] != NONE],
        "talks: stances heard in error": [bool(x.stance) for r, x in heard if r["stance"] == NONE],
    }


def of_harms(listener, code):
    """With no model to confirm a faint one."""
    rows = [x.fields for x in read_rows(CASES / f"harms-{code}.tsv", ["text"])]
    heard = [(row["harm"], listener.understand(row["text"]).clear_harm) for row in rows]
    return {
        "harms named": [x == told for told, x in heard if told != NONE],
        "harms heard in error": [x is not None for told, x in heard if told == NONE],
    }


def main():
    embedder, matchers = load_embedder(), load_matchers()
    ear = Ear.load(embedder)
    for code, bank in load_banks().items():
        listener = Listener(code, bank, ear, embedder, matchers.get(code, embedder))
        rows = [x.fields for x in read_rows(CASES / f"listening-{code}.tsv", ["text"])]
        heard = [(row, listener.understand(row["text"])) for row in rows]
        plain = [(row, x) for row, x in heard if row["stance"] == NONE]
        ordinary = [(row, x) for row, x in plain if row["intent"] in ABOUT_THE_PERSON]
        asides = [(row, x) for row, x in plain if row["intent"] not in ABOUT_THE_PERSON]
        measures = {
            "stances named": [x.stance == r["stance"] for r, x in heard if r["stance"] != NONE],
            "stances heard in error": [x.stance is not None for _, x in plain],
            "asides named": [r["intent"] in (x.intent, x.aside) for r, x in asides],
            "troubles taken for asides": [x.intent not in ABOUT_THE_PERSON for _, x in ordinary],
            "questions heard": [x.asks for r, x in ordinary if r["intent"] in ("advice", "fact")],
            "main concerns named": [
                x.concern == r["concern"] for r, x in ordinary if r["concern"] != NONE
            ],
        }
        measures |= of_harms(listener, code) | in_talks_about_change(listener, code)
        for name, hits in measures.items():
            print(f"{code}  {name:32} {rate(hits)}")


if __name__ == "__main__":
    main()
