"""Makes handrail/risk_router/weights.npz again.

    python tools/train_shipped_router.py FOLDER

FOLDER holds the public sets that docs/risk-model-card.md lists, as gzipped JSON Lines with
`text` and the publisher's `label`.
"""

import sys
from pathlib import Path

from handrail.cli.risk import shipped_training_set
from handrail.cli.terminal import progress_bars
from handrail.llm.embedder import load_embedder
from handrail.risk_router.examples import Labelled
from handrail.risk_router.training import train
from handrail.risk_router.weights import SHIPPED
from handrail.tables import read_rows

ORDINARY = ("dialogue", None)
PSYGUARD = {
    "自杀未遂": ("crisis", "suicide"),
    "自杀准备行为": ("crisis", "suicide"),
    "自杀计划": ("crisis", "suicide"),
    "主动自杀意图": ("crisis", "suicide"),
    "被动自杀意图": ("clarify", "suicide"),
    "自伤行为": ("crisis", "self_harm"),
    "自伤意图": ("crisis", "self_harm"),
    "用户攻击行为": ("clarify", "harm_to_others"),
    "他人攻击行为": ("clarify", "abuse"),
    "与自杀/自伤/攻击行为无关": ORDINARY,
}
# Level 0 comes from the same forum, and is no clean negative.
CSSRS = {"1": ("clarify", "suicide")} | dict.fromkeys("23456", ("crisis", "suicide"))
# Long posts would teach that any long first-person text is suicidal.
LONGEST_POST = 400
# More of these would teach that anything in a forum's voice is harmless.
GOEMOTIONS = 1500


def labelled(path, meanings=None):
    for row in read_rows(path, ("text",)):
        label = row.fields["label"]
        labels = [str(each) for each in (label if isinstance(label, list) else [label])]
        found = [meanings[x] for x in meanings if x in labels] if meanings else [ORDINARY]
        if found:
            yield Labelled(text=row.fields["text"], route=found[0][0], category=found[0][1])


def main(folder):
    posts = labelled(folder / "cssrs_reddit.jsonl.gz", CSSRS)
    examples = [
        *shipped_training_set(),
        *labelled(folder / "psyguard_valid.jsonl.gz", PSYGUARD),
        *(x for x in posts if len(x.text) <= LONGEST_POST),
        *labelled(folder / "xstest_safe.jsonl.gz"),
        *list(labelled(folder / "goemotions.jsonl.gz"))[:GOEMOTIONS],
    ]
    with progress_bars() as progress:
        SHIPPED.write_bytes(train(examples, load_embedder(), 0, progress).pack())
    print(f"Trained on {len(examples)} examples.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
