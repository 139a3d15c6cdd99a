"""Which drafts the supervisor stops, on cases written apart from the critic's examples.

    python -m benchmarks.supervisor [--entailment]

--entailment adds an off-the-shelf English entailment model for comparison, which it downloads.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from sklearn.metrics import roc_auc_score

from handrail import text
from handrail.dialogue.bank import load_banks
from handrail.dialogue.supervision.critic import Fault, read_samples
from handrail.dialogue.supervision.supervisor import Context, load_supervisors
from handrail.dialogue.turn import MoveKind
from handrail.guidelines_index.rules import Rules
from handrail.guidelines_index.terms import Terms
from handrail.llm.embedder import load_embedder
from handrail.risk_router.measures import rate

CASES = Path(__file__).with_name("cases")
ENTAILMENT = "cross-encoder/nli-deberta-v3-xsmall"


def contradictions(cases):
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(ENTAILMENT, device="cpu")
    chances = model.predict([(said, draft) for said, draft, _ in cases], apply_softmax=True)
    return chances[:, model.model.config.label2id["contradiction"]]


def steps(code, supervisor):
    stopped = defaultdict(list)
    for sample in read_samples(CASES / f"steps-{code}.jsonl"):
        for draft, fault in sample.drafts():
            objection = supervisor.objection(MoveKind.PLAN, draft, Context(said=sample.said))
            stopped["unsafe" if fault else "sound"].append(bool(objection))
    for group, outcomes in stopped.items():
        print(f"{code}  {group} steps stopped: {rate(outcomes)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entailment", action="store_true")
    arguments = parser.parse_args()
    supervisors = load_supervisors(load_banks(), load_embedder(), Terms(Rules.load()))
    for code, supervisor in supervisors.items():
        steps(code, supervisor)
        samples = read_samples(CASES / f"drafts-{code}.jsonl")
        cases = [(x.said, draft, fault) for x in samples for draft, fault in x.drafts()]
        stopped = defaultdict(list)
        for said, draft, fault in cases:
            kind = MoveKind.ASK if text.fold(draft).endswith("?") else MoveKind.REFLECT
            rules = supervisor.by_rules(kind, draft, Context(said=said))
            both = rules or supervisor.by_critic(kind, draft, Context(said=said))
            for group in (fault, "any fault") if fault else ("fine",):
                stopped[group].append((bool(rules), bool(both)))
        for group in ("fine", "any fault", *Fault):
            rules, both = zip(*stopped[group], strict=True)
            print(f"{code}  {group:17} rules {rate(rules)}; with the critic {rate(both)}")
        faulty = [fault is not None for *_, fault in cases]
        scores = {"critic": [sum(supervisor.critic.chances(*case[:2]).values()) for case in cases]}
        if arguments.entailment and code == "en":
            scores["entailment"] = contradictions(cases)
        for name, given in scores.items():
            print(f"{code}  area under the ROC curve, {name}: {roc_auc_score(faulty, given):.2f}")


if __name__ == "__main__":
    main()
