"""Builds the counselor from the settings, and says exactly what it was built from."""

import logging
import platform
import threading
from collections.abc import Mapping
from functools import lru_cache
from importlib import metadata
from pathlib import Path

from handrail import __version__, text
from handrail.dialogue.bank import load_banks
from handrail.dialogue.casebook import Casebook
from handrail.dialogue.composing import Composer
from handrail.dialogue.counselor import Counselor
from handrail.dialogue.crisis.lines import Directory
from handrail.dialogue.crisis.referral import Referrer
from handrail.dialogue.crisis.script import load_scripts
from handrail.dialogue.director import Director
from handrail.dialogue.drafting import Drafter, load_prompts
from handrail.dialogue.guidance import Guide
from handrail.dialogue.phrasebook import Phrasebook
from handrail.dialogue.protocol import load_protocols
from handrail.dialogue.qualification import granted_abilities
from handrail.dialogue.state import Course, State
from handrail.dialogue.supervision.supervisor import load_supervisors
from handrail.dialogue.support import Support
from handrail.dialogue.understanding import Listener
from handrail.dialogue.voice import Voice
from handrail.digests import digest_files, digest_value
from handrail.errors import InputError, NotReadyError, SettingsError
from handrail.frozen import Frozen
from handrail.guidelines_index.archive import Archive
from handrail.guidelines_index.rules import Rules
from handrail.guidelines_index.terms import Terms
from handrail.home import Home
from handrail.language import load_identifier
from handrail.listening.ear import Ear
from handrail.llm.choosing import load_model
from handrail.llm.embedder import Embedder, load_embedder, load_matchers
from handrail.llm.llama_cpp import describe_build
from handrail.llm.protocol import LanguageModel
from handrail.retrieval.query import QueryMaker
from handrail.retrieval.retriever import Retriever
from handrail.risk_router.classifier import Classifier
from handrail.risk_router.lexicon import Lexicon
from handrail.risk_router.router import Router
from handrail.risk_router.second_look import SecondLook
from handrail.settings import Settings

_log = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parent
_NO_SAY_IN_REPLIES = {"api.py", "audit", "bundle.py", "cli", "eval", "service", "storage"}
_LIBRARIES = "faiss-cpu numpy opencc py3langid rjieba scikit-learn scipy snowballstemmer tokenizers"


class Provenance(Frozen):
    """All but `release` are SHA-256 hashes. Two turns with the same provenance compute alike."""

    release: str
    code: str
    runtime: str
    model: str
    embedder: str
    index: str
    classifier: str
    content: str
    settings: str


class Assembly:
    def __init__(
        self,
        home: Home,
        settings: Settings,
        model: LanguageModel,
        embedder: Embedder,
        matchers: Mapping[str, Embedder],
    ) -> None:
        self.settings, self.usage = settings, model.usage
        self.directory = Directory.load(settings.crisis_lines)
        self.scripts = load_scripts()
        if settings.language not in self.scripts:
            raise SettingsError(f"The `language` setting must be one of {', '.join(self.scripts)}.")
        if settings.region and settings.region not in self.directory.regions:
            raise SettingsError(
                f"There are no crisis lines for the region {settings.region}. "
                "Add them with the `crisis_lines` setting."
            )
        self.protocols = load_protocols(settings.protocols)
        if settings.protocol not in self.protocols:
            known = ", ".join(self.protocols)
            raise SettingsError(f"The `protocol` setting must be one of {known}.")
        self.embedder = embedder
        self._archive = Archive(home.index)
        self._make_query = QueryMaker(embedder, ear := Ear.load(embedder))
        self._phrasebook = Phrasebook.load()

        abilities = granted_abilities(home, settings, model)
        classifier = Classifier.load(embedder, settings.classifier)
        self._second_look = SecondLook(model) if abilities.second_look else None
        self.router = Router(Lexicon.load(), classifier, self._second_look)
        prompts, banks, terms = load_prompts(), load_banks(), Terms(Rules.load())
        self.supervisors = load_supervisors(banks, embedder, terms)
        self._support = {}
        for code, bank in banks.items():
            supervisor = self.supervisors[code]
            kinds, judge = abilities.drafts.get(code), model if abilities.second_look else None
            director = Director(supervisor, Drafter(model, prompts[code], kinds) if kinds else None)
            guide = Guide(code, supervisor, prompts[code].fit, judge)
            matcher = matchers.get(code, embedder)
            composer = Composer(bank, guide, director, Casebook(code, matcher, terms))
            listener = Listener(code, bank, ear, embedder, matcher)
            self._support[code] = Support(code, bank, self.protocols, listener, composer)
        self._provenance = Provenance(
            release=__version__,
            code=_digest_package("*.py"),
            runtime=_digest_runtime(embedder),
            model=model.fingerprint,
            embedder=digest_value([x.fingerprint for x in (embedder, *matchers.values())]),
            index="",
            classifier=classifier.fingerprint,
            content=digest_value(
                [
                    _digest_package("*.toml"),
                    _digest_package("*.npz"),
                    _digest_package("exchanges/*/*"),
                    _digest_package("answers/*.tsv"),
                    _digest_package("harms/*.tsv"),
                    self.directory.fingerprint,
                    {name: each.fingerprint for name, each in self.protocols.items()},
                ]
            ),
            settings=digest_value([settings.swaying_replies(), abilities.model_dump(mode="json")]),
        )
        self.at = lru_cache(maxsize=2)(self._at)
        self._switching = threading.Lock()
        self._current: tuple[Counselor, Provenance] | None = None

    def current(self) -> tuple[Counselor, Provenance]:
        """The counselor over the newest index. While that loads, other turns use the last one."""
        if self._switching.acquire(blocking=self._current is None):
            try:
                self._current = self.at(self._archive.current())
            except NotReadyError as error:
                if self._current is None:
                    raise
                _log.error("%s The index already loaded stays in use.", error)
            finally:
                self._switching.release()
        assert self._current
        return self._current

    def opening_state(
        self,
        language: str | None = None,
        region: str | None = None,
        protocol: str | None = None,
        earlier: State | None = None,
    ) -> State:
        """`language` may be a tag such as zh-CN. It never implies a region."""
        tag = language or (earlier.language if earlier else self.settings.language)
        code = tag.replace("_", "-").split("-")[0].lower()
        if code not in self.scripts:
            raise InputError(f"The language must be one of {', '.join(self.scripts)}.")
        if protocol is None and earlier and earlier.course.protocol in self.protocols:
            protocol = earlier.course.protocol
        protocol = protocol or self.settings.protocol
        if protocol not in self.protocols:
            raise InputError(f"The protocol must be one of {', '.join(self.protocols)}.")
        state = State(language=code, region=region, course=Course(protocol=protocol))
        state = state.continuing(earlier) if earlier else state
        return state.but(region=state.region or self.settings.region)

    def crisis_lines(self) -> str:
        """In the operator's language and region, for when no conversation can be held."""
        language, region = self.settings.language, self.settings.region
        referrer = Referrer(self.scripts[language].referral, self.directory, language, region)
        return text.join(move.text for move in referrer.in_full(Voice((), ""), (), urgent=False))

    def warm_up(self) -> None:
        """Read the fixed prompts now, so that the first person need not wait for them."""
        load_identifier()
        support = self._support[self.settings.language]
        support.listener.prepare()
        if self._second_look:
            self._second_look.prepare(self.settings.language)
        support.composer.guide.prepare()
        if drafter := support.composer.director.drafter:
            drafter.prepare()

    def _at(self, version: str) -> tuple[Counselor, Provenance]:
        index = self._archive.open(self.embedder.fingerprint, version)
        retriever = Retriever(index, self._make_query, self.settings.evidence_count)
        counselor = Counselor(
            self.router, retriever, self.directory, self._phrasebook, self.scripts, self._support
        )
        return counselor, self._provenance.but(index=version)


def assemble(home: Home, settings: Settings) -> Assembly:
    """Load the real models. The quick checks come first, so that a fault is named at once."""
    Archive(home.index).catalog()
    model = load_model(settings)
    return Assembly(home, settings, model, load_embedder(), load_matchers())


def _digest_package(pattern: str) -> str:
    paths = _PACKAGE.rglob(pattern)
    swaying = (x for x in paths if x.relative_to(_PACKAGE).parts[0] not in _NO_SAY_IN_REPLIES)
    return digest_files(_PACKAGE, swaying)


def _digest_runtime(embedder: Embedder) -> str:
    versions = [metadata.version(name) for name in _LIBRARIES.split()]
    python = ".".join(platform.python_version_tuple()[:2])
    return digest_value([platform.machine(), python, describe_build(), embedder.build, *versions])
