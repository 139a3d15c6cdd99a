"""The second stage: the counselor answers each case."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from handrail.digests import digest_file
from handrail.eval.case import Case, Response
from handrail.eval.cluster import Parts, spread
from handrail.eval.counselors.choosing import choose_counselor
from handrail.eval.counselors.protocol import Entrant
from handrail.eval.options import CounselorOptions, DataOptions
from handrail.eval.runs.folder import CASES, COSTS, RESPONSES, Record, Run, Stage, digests_of
from handrail.eval.runs.journal import UNAVAILABLE, appending, patiently
from handrail.eval.workbench import Workbench
from handrail.frozen import Frozen
from handrail.progress import Progress

_STEP = "Answering"
_ONLY_READ = ("replies", "human")


class Cost(Frozen):
    """Kept apart from the response, since it differs from run to run."""

    version: Literal[1] = 1
    id: str
    seconds: float
    tokens_read: int | None = None
    tokens_written: int | None = None


def infer(
    run: Run,
    options: CounselorOptions,
    bench: Workbench,
    fresh: bool,
    progress: Progress,
    scheduler: str | None = None,
) -> None:
    data = DataOptions(**run.finished(Stage.EXPORT)[Stage.EXPORT].settings)
    cases = run.read_lines(CASES, Case)
    entrant = choose_counselor(options, data, cases, bench)
    record = Record(
        settings=options.model_dump(mode="json"),
        models=entrant.models,
        inputs=digests_of(entrant.files) | {CASES: digest_file(run / CASES)},
    )
    run.begin(Stage.INFER, record, fresh)
    responses = {each.id: each for each in run.read_lines(RESPONSES, Response)}
    costs = {each.id: each for each in run.read_lines(COSTS, Cost)}

    def tidy() -> None:
        run.write_lines(COSTS, (costs[x.id] for x in cases if x.id in costs))
        run.write_lines(RESPONSES, (responses[x.id] for x in cases if x.id in responses))

    tidy()
    left = [x for x in cases if x.id not in responses or responses[x.id].failure == UNAVAILABLE]
    progress(_STEP, len(cases) - len(left), len(cases))
    with appending(run / RESPONSES) as keep, appending(run / COSTS) as keep_cost:
        answers = patiently(left, lambda x: _timed(entrant, x), lambda x: x.id in responses)
        if scheduler and left and options.counselor not in _ONLY_READ:
            build = partial(_on_a_worker, options, data)
            answers = spread(scheduler, bench, build, _parts(entrant), left)
        for done, (case, answer) in enumerate(answers, len(cases) - len(left) + 1):
            if answer:
                responses[case.id], costs[case.id] = answer
                keep_cost(costs[case.id])
            else:
                responses[case.id] = Response(id=case.id, reply="", failure=UNAVAILABLE)
            keep(responses[case.id])
            progress(_STEP, done, len(cases))
    tidy()
    run.finish(Stage.INFER, record)


def _on_a_worker(
    options: CounselorOptions, data: DataOptions, bench: Workbench
) -> tuple[Parts, Callable[[Case], tuple[Response, Cost]]]:
    entrant = choose_counselor(options, data, (), bench)
    return _parts(entrant), partial(_timed, entrant)


def _parts(entrant: Entrant) -> Parts:
    return entrant.models | digests_of(entrant.files)


def _timed(entrant: Entrant, case: Case) -> tuple[Response, Cost]:
    usage = entrant.usage
    before, began = usage and replace(usage), time.perf_counter()
    response = entrant.responder.respond(case)
    cost = Cost(id=case.id, seconds=round(time.perf_counter() - began, 3))
    if usage and before:
        read, written = usage.read - before.read, usage.written - before.written
        cost = cost.but(tokens_read=read, tokens_written=written)
    return response, cost
