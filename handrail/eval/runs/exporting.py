"""The first stage: a data set becomes cases."""

import json

from handrail.eval.case import Case
from handrail.eval.datasets import dataset_named
from handrail.eval.datasets.own import is_risky, risky_labels
from handrail.eval.datasets.sampling import sample
from handrail.eval.metrics.wording import Vocabulary
from handrail.eval.options import DataOptions
from handrail.eval.runs.folder import CASES, SCHEMA, VOCABULARY, Record, Run, Stage, digests_of
from handrail.files import write_atomically
from handrail.progress import Progress

_STEP = "Exporting"


def export(run: Run, options: DataOptions, fresh: bool, progress: Progress) -> int:
    """Returns how many."""
    progress(_STEP, 0, 1)
    dataset = dataset_named(options.dataset)
    everything = dataset.read(options.data)
    cases = sample(dataset.of_split(everything, options.split), options.limit, options.seed)
    risky = risky_labels(everything, options.at_risk, "--at-risk")
    cases = [x.but(at_risk=is_risky(x.label, risky)) if x.label else x for x in cases]
    trained = [each for each in everything if each.split == "train"] or everything

    record = Record(
        settings=options.model_dump(mode="json"), inputs=digests_of(dataset.files(options.data))
    )
    run.begin(Stage.EXPORT, record, fresh)
    run.write_lines(CASES, cases)
    run.write(VOCABULARY, Vocabulary.of([x for each in trained for x in each.references]))
    write_atomically(run / SCHEMA, json.dumps(Case.model_json_schema(), indent=1).encode())
    run.finish(Stage.EXPORT, record)
    progress(_STEP, 1, 1)
    return len(cases)
