"""Where courses are held: the counselors and patients of one experiment, in one process."""

import time
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from statistics import median

from handrail.digests import digest_file, digest_files, digest_sources, digest_value
from handrail.eval.counselors.choosing import choose_counselor
from handrail.eval.counselors.protocol import Entrant
from handrail.eval.lab.chat import Chat, chat_with
from handrail.eval.lab.course import Course, Therapist, hold_sessions
from handrail.eval.lab.experiment import Arm, Experiment, model_in
from handrail.eval.lab.patient.appraising import Appraiser
from handrail.eval.lab.patient.dynamics import load_dynamics
from handrail.eval.lab.patient.modelled import ModelledPatient
from handrail.eval.lab.patient.seeded import Faculties, Patient
from handrail.eval.lab.patient.wording import Reworder
from handrail.eval.lab.personas.persona import Persona
from handrail.eval.lab.therapists import therapist_of
from handrail.eval.options import DataOptions
from handrail.eval.runs.folder import Record, digests_of
from handrail.eval.workbench import Workbench

_TRIAL_EXCHANGES = 4
_HOLDING = ("chat.py", "course.py", "sorting.py", "therapists.py")


@dataclass(frozen=True)
class Pairing:
    arm: Arm
    persona: Persona
    repeat: int

    @property
    def patient(self) -> str:
        """The same in every arm."""
        return f"{self.persona.id}/{self.repeat}"

    @property
    def id(self) -> str:
        return f"{self.arm.name}/{self.patient}"


class Ward:
    def __init__(self, experiment: Experiment, folder: Path, bench: Workbench) -> None:
        self._experiment, self._folder, self._bench = experiment, folder, bench
        self._entrants: dict[str, Entrant] = {}
        self._faculties = cache(self._load_faculties)

    def entrant(self, arm: Arm) -> Entrant:
        if arm.name not in self._entrants:
            options = arm.options
            bench = self._bench.using(
                model=options.model, region=options.region, protocol=arm.protocol
            )
            data = DataOptions(dataset="counselchat", data=self._folder)
            self._entrants[arm.name] = choose_counselor(options, data, (), bench)
        return self._entrants[arm.name]

    def patient(self, persona: Persona, name: str) -> Patient:
        given = (persona, self._faculties(persona.language), f"{self._experiment.seed} {name}")
        is_modelled = self._experiment.patient.mind == "model"
        return ModelledPatient(*given, self._chat) if is_modelled else Patient(*given)

    def record(self) -> Record:
        """All that the courses depend on."""
        models, files = self.patient_parts(), list[Path]()
        for arm in self._experiment.arms(self._folder):
            entrant = self.entrant(arm)
            models |= {f"{arm.name}: {part}": x for part, x in entrant.models.items()}
            if entrant.files:
                models[f"{arm.name}: files"] = digest_value(list(map(digest_file, entrant.files)))
            files += entrant.files
        return Record(models=models, inputs=digests_of(files))

    def patient_parts(self) -> dict[str, str]:
        """All that the patients' behaviour depends on."""
        lab, options = Path(__file__).parent, self._experiment.patient
        code = [digest_sources(lab / "patient"), digest_files(lab, (lab / x for x in _HOLDING))]
        parts = {"patient": digest_value([*code, self._bench.embedder.fingerprint])}
        uses_model = "model" in (options.mind, options.wording)
        return parts | ({"patient's model": self._chat.identity} if uses_model else {})

    def hold(self, pairing: Pairing) -> Course:
        planned, patient = self._experiment.sessions, self.patient(pairing.persona, pairing.patient)
        held = hold_sessions(self._therapist(pairing), patient, planned, self._experiment.exchanges)
        return Course(
            id=pairing.id,
            arm=pairing.arm.name,
            persona=pairing.persona.id,
            planned=planned,
            sessions=tuple(held),
        )

    def seconds_an_exchange(self, pairing: Pairing) -> float:
        """From a short trial, by the median, since some exchanges first read a fixed prompt."""
        therapist, patient = self._therapist(pairing), self.patient(pairing.persona, "trial")
        therapist.open_session()
        said, times = patient.open(), []
        for _ in range(_TRIAL_EXCHANGES):
            response = therapist.reply(said.text)
            patient.hear(response.reply if response else "")
            said = patient.speak(time_is_up=False)
            times.append(time.perf_counter())
        return median(after - before for before, after in pairwise(times))

    def _therapist(self, pairing: Pairing) -> Therapist:
        name = f"{self._experiment.seed}/{pairing.patient}"
        return therapist_of(self.entrant(pairing.arm).responder, name, pairing.persona.language)

    @cached_property
    def _chat(self) -> Chat:
        named = self._experiment.patient.model or next(iter(self._experiment.models), None)
        return chat_with(model_in(self._folder, named), self._bench)

    def _load_faculties(self, language: str) -> Faculties:
        embedder, rewords = self._bench.embedder, self._experiment.patient.wording == "model"
        reworder = Reworder(self._chat, embedder) if rewords else None
        return Faculties(Appraiser(language, embedder), load_dynamics(), reworder)
