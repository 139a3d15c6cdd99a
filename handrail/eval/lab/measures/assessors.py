"""The coder and the judges that an experiment calls for."""

from functools import cache
from pathlib import Path

from handrail.digests import digest_file, digest_sources, digest_value
from handrail.eval.datasets.human_labels import annomi_file
from handrail.eval.lab.experiment import Experiment
from handrail.eval.lab.measures import annomi
from handrail.eval.lab.measures.adherence import Member, ensemble
from handrail.eval.lab.measures.coder import Coder
from handrail.eval.lab.measures.grid import Grid, grid_path, load_grid, read_reference
from handrail.eval.runs.folder import COURSES, Record, digests_of
from handrail.eval.workbench import Workbench


class Assessors:
    """Their files are read at once, so that a fault shows before the hours of talking."""

    def __init__(self, experiment: Experiment, home: Path, bench: Workbench) -> None:
        self.grid: Grid | None = None
        self.judges: list[Member] = []
        self.reference: dict[str, dict[str, bool]] = {}
        self.references: list[Path] = []
        self.coder = cache(self._train)
        self._bench, self._files = bench, list[Path]()
        self._conversations: list[annomi.Conversation] = []
        if experiment.annomi:
            self._files.append(annomi_file(home / experiment.annomi))
            self._conversations = annomi.read_conversations(self._files[-1])
        if wanted := experiment.adherence:
            self._files.append(grid_path(wanted.grid, home))
            self.grid = load_grid(self._files[-1])
            if wanted.reference:
                self.references = [home / wanted.reference]
                self.reference = read_reference(self.references[0], self.grid)
            self.judges = ensemble(wanted.judges, self.grid, home, bench)

    def record(self, courses: str) -> Record:
        """`courses` is the hash of what is to be coded."""
        here = Path(__file__).parent
        models = {
            "coder": digest_value([digest_sources(here), digest_file(here.parent / "sorting.py")]),
            "embedder": self._bench.embedder.fingerprint,
        }
        return Record(
            models=models | {f"judge {each.name}": each.identity for each in self.judges},
            inputs=digests_of(self._files) | {COURSES: courses},
        )

    def agreement(self) -> annomi.Agreement | None:
        unseen = [each for each in self._conversations if each.held_out]
        return annomi.agreement(unseen, self.coder("en")) if unseen else None

    def _train(self, language: str) -> Coder:
        coder = Coder(language, self._bench.embedder)
        if language != "en" or not self._conversations:
            return coder
        return Coder(language, self._bench.embedder, annomi.lessons(self._conversations, coder))
