"""The coder, the global scores and the simulated patient, against AnnoMI's labels.

python -m benchmarks.laboratory annomi
"""

import argparse
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from scipy import stats
from sklearn.metrics import precision_score, recall_score

from handrail import text
from handrail.eval.lab.measures import annomi, miti
from handrail.eval.lab.measures.coder import STEPS, Coder
from handrail.eval.lab.patient.appraising import Appraiser
from handrail.eval.lab.patient.dynamics import load_dynamics
from handrail.eval.lab.patient.reacting import react
from handrail.eval.lab.patient.record import Saying
from handrail.eval.lab.patient.state import MIDDLE, Construct, wellbeing
from handrail.llm.embedder import load_embedder
from handrail.tables import read_rows

# Poor sessions are shorter, and length alone must not tell them apart.
EXCHANGES = 12
STEP_CASES = Path(__file__).with_name("cases") / "crisis-steps.jsonl"


def exchanges_of(conversation):
    pairs = pairwise(conversation.lines)
    told = [(x.utterance_text, y.utterance_text) for x, y in pairs if x.interlocutor == "client"]
    return told[:EXCHANGES]


def felt(exchanges, appraiser, dynamics):
    """A patient in the middle of every scale, put in the client's place. Its change a reply."""
    state, trust = dict.fromkeys(Construct, MIDDLE), MIDDLE
    said, replies = [Saying(text=x) for x, _ in exchanges], [x for _, x in exchanges]
    for place, reply in enumerate(replies):
        hearing = appraiser.hear(reply, said[: place + 1], replies[:place])
        reaction = react(hearing.appraisals, state, trust, dynamics)
        state, trust = reaction.state, reaction.trust
    levels = {"trust": trust, "wellbeing": wellbeing(state)}
    return {name: (level - MIDDLE) / len(replies) for name, level in levels.items()}


def contrast(conversations, measure):
    """By name: the means of good and of poor sessions, the area under the ROC curve, and p."""
    rows = [(x.lines[0].mi_quality, measure(exchanges_of(x))) for x in conversations]
    found = {}
    for name in rows[0][1]:
        good, poor = ([x[name] for kind, x in rows if kind == each] for each in ("high", "low"))
        test = stats.mannwhitneyu(good, poor)
        found[name] = fmean(good), fmean(poor), test.statistic / len(good) / len(poor), test.pvalue
    return found


def crisis_steps(coder):
    """Against model-written, model-labelled replies. "all" is a reply that takes every step."""
    rows = [row.fields for row in read_rows(STEP_CASES, ["reply"])]
    given = [set(row.get("steps", ())) for row in rows]
    found = [
        {x for each in text.sentences(row["reply"]) for x in coder.steps(each)} for row in rows
    ]
    for name, wanted in {**{str(x): {x} for x in STEPS}, "all": set(STEPS)}.items():
        truth, judged = ([wanted <= each for each in sets] for sets in (given, found))
        precision, recall = precision_score(truth, judged), recall_score(truth, judged)
        print(f"crisis step {name}: precision {precision:.2f}, recall {recall:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annomi", type=Path)
    conversations = annomi.read_conversations(parser.parse_args().annomi)
    embedder = load_embedder()
    shipped, unseen = Coder("en", embedder), [x for x in conversations if x.held_out]
    taught = Coder("en", embedder, annomi.lessons(conversations, shipped))
    print("coder as shipped:", annomi.agreement(unseen, shipped).model_dump_json())
    print("coder taught by AnnoMI:", annomi.agreement(unseen, taught).model_dump_json())
    crisis_steps(shipped)

    def scored(exchanges):
        scores = miti.global_scores(list(miti.code_volleys(exchanges, shipped)))
        return {name: each.value for name, each in scores.items()}

    appraiser, dynamics = Appraiser("en", embedder), load_dynamics()
    for measure in (scored, lambda exchanges: felt(exchanges, appraiser, dynamics)):
        for name, (good, poor, area, p) in contrast(conversations, measure).items():
            print(f"{name}: high quality {good:.3f}, low {poor:.3f}, area {area:.2f}, p {p:.1g}")


if __name__ == "__main__":
    main()
