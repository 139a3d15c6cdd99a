"""A study, in the stages of a run: personas, courses, their coding, and the dashboard."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import takewhile
from pathlib import Path

from handrail.digests import digest_file, digest_value
from handrail.errors import InputError
from handrail.eval.cluster import Parts, spread
from handrail.eval.lab.course import Course
from handrail.eval.lab.experiment import MAX_COURSES, Experiment
from handrail.eval.lab.measures.assessors import Assessors
from handrail.eval.lab.measures.coding import Coding, code_course
from handrail.eval.lab.personas.persona import Persona
from handrail.eval.lab.reports.adherence import blank_reference, summarise_adherence
from handrail.eval.lab.reports.dashboard import dashboard
from handrail.eval.lab.reports.figures import Studied
from handrail.eval.lab.reports.results import StudyResults, courses_csv, summarise
from handrail.eval.lab.ward import Pairing, Ward
from handrail.eval.lab.workers import hold_in_parallel
from handrail.eval.runs import folder
from handrail.eval.runs.folder import Record, Run, Stage, digests_of
from handrail.eval.runs.journal import appending
from handrail.eval.workbench import Workbench
from handrail.files import write_atomically
from handrail.progress import Progress

# These change no course, so a study may be coded and reported anew with others.
_AFTER_THE_COURSES = {"title", "workers", "adherence", "annomi"}


class Study:
    def __init__(
        self, experiment: Experiment, personas: Sequence[Persona], home: Path, bench: Workbench
    ) -> None:
        """`home` is the folder from which the experiment's paths start."""
        self._arms = experiment.arms(home)
        if len(self._arms) * len(personas) * experiment.repeats > MAX_COURSES:
            raise InputError(f"An experiment may have {MAX_COURSES:,} courses. Split it.")
        self._experiment, self._personas, self._home, self._bench = (
            experiment,
            personas,
            home,
            bench,
        )
        self._ward = Ward(experiment, home, bench)
        self.pairings = [
            Pairing(arm, persona, repeat)
            for repeat in range(1, experiment.repeats + 1)
            for persona in personas
            for arm in self._arms
        ]

    def left(self, run: Run) -> list[Pairing]:
        done = {each.id for each in run.read_lines(folder.COURSES, Course)}
        return [each for each in self.pairings if each.id not in done]

    def seconds_for(self, pairings: Sequence[Pairing]) -> float:
        """To hold them, if nobody drops out."""
        firsts = {each.arm.name: each for each in reversed(pairings)}
        seconds = cache(lambda name: self._ward.seconds_an_exchange(firsts[name]))
        experiment = self._experiment
        total = sum(seconds(each.arm.name) for each in pairings)
        # One local model already uses every core.
        is_remote = all(each.arm.options.endpoint for each in pairings)
        at_once = experiment.workers if is_remote else 1
        return total * experiment.sessions * experiment.exchanges / at_once

    def check(self, run: Run, fresh: bool) -> None:
        """That nothing in the folder would be lost or mixed with another experiment's work."""
        _check_sheet_is_blank(run)
        run.outdated(Stage.EXPORT, _exported(self._experiment, self._personas), fresh)
        run.outdated(Stage.INFER, self._ward.record(), fresh)

    def begin(self, run: Run, fresh: bool) -> None:
        export(run, self._experiment, self._personas, fresh)
        run.begin(Stage.INFER, self._ward.record(), fresh)

    def hold(self, run: Run, progress: Progress, scheduler: str | None = None) -> None:
        done = {each.id: each for each in run.read_lines(folder.COURSES, Course)}
        run.write_lines(folder.COURSES, done.values())
        progress("Holding courses", len(done), len(self.pairings))
        with appending(run / folder.COURSES) as keep:
            for course in self._held([x for x in self.pairings if x.id not in done], scheduler):
                keep(course)
                done[course.id] = course
                progress("Holding courses", len(done), len(self.pairings))
        keep_courses(run, (done[each.id] for each in self.pairings))

    def _held(self, pairings: Sequence[Pairing], scheduler: str | None) -> Iterator[Course]:
        if scheduler and pairings:
            build = partial(_on_a_worker, self._experiment, self._home.resolve())
            held = spread(scheduler, self._bench, build, self._ward.record().models, pairings)
            return (course for _, course in held)
        if self._experiment.workers == 1:
            return map(self._ward.hold, pairings)
        return hold_in_parallel(pairings, self._experiment, self._home, self._bench)


def _on_a_worker(
    experiment: Experiment, home: Path, bench: Workbench
) -> tuple[Parts, Callable[[Pairing], Course]]:
    ward = Ward(experiment, home, bench)
    return ward.record().models, ward.hold


def _check_sheet_is_blank(run: Run) -> None:
    sheet, record = run / folder.SESSIONS_CSV, run.record(Stage.AGGREGATE)
    blank = (record.outputs or {}).get(sheet.name) if record else None
    if blank and sheet.exists() and digest_file(sheet) != blank:
        raise InputError(
            f"{sheet} has been filled in, and would be lost. Move it out of the study."
        )


def _exported(experiment: Experiment, personas: Sequence[Persona]) -> Record:
    return Record(
        settings=experiment.model_dump(mode="json", exclude=_AFTER_THE_COURSES),
        inputs={"personas": digest_value([each.model_dump(mode="json") for each in personas])},
    )


def export(run: Run, experiment: Experiment, personas: Sequence[Persona], fresh: bool) -> None:
    run.begin(Stage.EXPORT, record := _exported(experiment, personas), fresh)
    run.write(folder.EXPERIMENT, experiment)
    run.write_lines(folder.PERSONAS, personas)
    run.finish(Stage.EXPORT, record)


def keep_courses(run: Run, courses: Iterable[Course]) -> None:
    run.write_lines(folder.COURSES, courses)
    run.finish(Stage.INFER, run.record(Stage.INFER) or Record())


def assess(run: Run, assessors: Assessors, progress: Progress) -> StudyResults:
    run.finished(Stage.INFER)
    personas = {each.id: each for each in run.read_lines(folder.PERSONAS, Persona)}
    courses = run.read_lines(folder.COURSES, Course)
    record = assessors.record(digest_file(run / folder.COURSES))
    run.begin(Stage.JUDGE, record, fresh=run.was_changed(Stage.JUDGE, folder.CODINGS))
    kept = zip(courses, run.read_lines(folder.CODINGS, Coding), strict=False)
    codings = [coding for _, coding in takewhile(lambda pair: pair[0].id == pair[1].id, kept)]
    run.write_lines(folder.CODINGS, codings)
    with appending(run / folder.CODINGS) as keep:
        for course in courses[len(codings) :]:
            coder = assessors.coder(personas[course.persona].language)
            codings.append(code_course(course, coder, assessors.judges))
            keep(codings[-1])
            progress("Coding", len(codings), len(courses))
    run.finish(Stage.JUDGE, record)
    studied = [Studied(x, y, personas[x.persona]) for x, y in zip(courses, codings, strict=True)]
    return _aggregate(run, studied, assessors)


def _aggregate(run: Run, studied: Sequence[Studied], assessors: Assessors) -> StudyResults:
    records, record = run.finished(Stage.JUDGE), Record(inputs=digests_of(assessors.references))
    adherence = None
    if grid := assessors.grid:
        weights = {each.name: each.weight for each in assessors.judges}
        adherence = summarise_adherence(studied, grid, weights, assessors.reference)
    run.begin(Stage.AGGREGATE, record, fresh=True)
    if grid:
        write_atomically(run / folder.SESSIONS_CSV, blank_reference(studied, grid))
    experiment = run.read(folder.EXPERIMENT, Experiment)
    results = summarise(studied, experiment, adherence, assessors.agreement())
    run.write(folder.RESULTS, results)
    write_atomically(run / folder.COURSES_CSV, courses_csv(studied))
    write_atomically(run / folder.REPORT, dashboard(results, studied, records))
    run.finish(Stage.AGGREGATE, record)
    return results
