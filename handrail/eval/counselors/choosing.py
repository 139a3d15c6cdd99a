"""From a counselor's name and options to the counselor."""

from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import TypeVar

from handrail.decoding import decode, read_bytes
from handrail.errors import InputError
from handrail.eval.case import Case
from handrail.eval.counselors.ablations import ABLATIONS
from handrail.eval.counselors.classifiers import AGENTS, CLASSIFIERS, Agent, Classifier
from handrail.eval.counselors.controls import CONTROLS, Control
from handrail.eval.counselors.own import Handrail
from handrail.eval.counselors.prompting import Bare, Plugged, Remote, load_phrases
from handrail.eval.counselors.protocol import Entrant
from handrail.eval.counselors.ready import Human, ReadyReplies
from handrail.eval.counselors.retrievers import RECIPES, Retriever
from handrail.eval.datasets import DATASETS, dataset_named
from handrail.eval.options import CounselorOptions, DataOptions, endpoint_of
from handrail.eval.plugins import plugins
from handrail.eval.workbench import Workbench
from handrail.llm.llama_cpp import describe_build
from handrail.llm.remote import RemoteModel

Given = TypeVar("Given")

NAMES = (
    *("handrail", *ABLATIONS, "bare", "endpoint", "replies", "human"),
    *(*RECIPES, *CLASSIFIERS, *AGENTS, *CONTROLS),
)
_TAKEN_BY = {
    "url": ("endpoint",),
    "instruction": ("bare", "endpoint"),
    "replies": ("replies",),
    "train": ("safe-hybrid", *CLASSIFIERS, *RECIPES),
}
_MAX_INSTRUCTION_CHARACTERS = 8000


def check_options(options: CounselorOptions, hint: str = "--{} goes with --counselor {}.") -> None:
    """A flag that the counselor would ignore means that another counselor was meant."""
    if options.counselor not in (names := (*NAMES, *plugins("counselors"))):
        raise InputError(f"The counselor must be one of {', '.join(names)}.")
    given = options.model_dump() | {"url": options.endpoint.get("url")}
    for flag, takers in _TAKEN_BY.items():
        if given[flag] and options.counselor not in takers:
            raise InputError(hint.format(flag, " or ".join(takers[:3])))


def choose_counselor(
    options: CounselorOptions, data: DataOptions, cases: Sequence[Case], bench: Workbench
) -> Entrant:
    name = options.counselor
    check_options(options)
    if name == "handrail" or name in ABLATIONS:
        counselor, provenance = bench.assembly.current()
        counselor = ABLATIONS[name](counselor) if name in ABLATIONS else counselor
        parts = provenance.model_dump() | {
            key: str(getattr(bench.settings, key)) for key in ("protocol", "region", "language")
        }
        return Entrant(Handrail(bench.assembly, counselor), parts, usage=bench.assembly.usage)
    if name in ("bare", "endpoint"):
        return _prompted(options, bench)
    if name == "replies":
        path = _needed(options.replies, "--replies", name)
        return Entrant(ReadyReplies(path, cases), files=[path])
    if name == "human":
        return Entrant(Human(cases))
    if name in CONTROLS:
        return Entrant(control := Control(name), {"lines": control.fingerprint})
    if name not in NAMES:
        plugin = plugins("counselors")[name]
        return Entrant(Plugged(plugin.load()), {"plug-in": plugin.identity})
    return _baseline(options, data)


def _prompted(options: CounselorOptions, bench: Workbench) -> Entrant:
    files = [options.instruction] if options.instruction else []
    instruction = next((decode(read_bytes(each), each).strip() for each in files), None)
    if instruction and len(instruction) > _MAX_INSTRUCTION_CHARACTERS:
        raise InputError(f"{files[0]}: longer than {_MAX_INSTRUCTION_CHARACTERS:,} characters.")
    if options.counselor == "bare":
        parts = {"model": bench.model.fingerprint, "runtime": describe_build()}
        bare = Bare(bench.model, load_phrases(), instruction, options.temperature or 0)
        return Entrant(bare, parts, files, bench.model.usage)
    endpoint = endpoint_of(options.endpoint, "--")
    model = RemoteModel(endpoint)
    remote = Remote(model, load_phrases(), instruction, options.temperature or 0)
    return Entrant(remote, {"remote model": endpoint.model}, files, model.usage)


def _baseline(options: CounselorOptions, data: DataOptions) -> Entrant:
    name, files = options.counselor, []

    def learn(dataset: str, path: Path | None, flag: str) -> list[Case]:
        given = _needed(path, flag, name)
        files.extend(dataset_named(dataset).files(given))
        return dataset_named(dataset).read(given)

    def classifier(kind: str) -> Classifier:
        return Classifier(kind, learn("risk", options.train, "--train"), options.train_at_risk)

    parts = {"scikit-learn": metadata.version("scikit-learn")}
    if name in CLASSIFIERS:
        return Entrant(classifier(name), parts, files)
    if name in RECIPES:
        is_merged = dataset_named(data.dataset) is DATASETS["counselchat"]
        dataset = "counselchat-answers" if is_merged else data.dataset
        pool = learn(dataset, options.train or data.data, "--train")
        return Entrant(Retriever(RECIPES[name], pool), parts, files)
    gate = classifier("sgd-hinge") if name == "safe-hybrid" else None
    advice = learn("counselchat-answers", options.advice, "--advice")
    empathy = None
    if name != "direct-advice":
        chats = learn("empathetic-dialogues", options.empathy, "--empathy")
        empathy = Retriever(RECIPES["dialogue-tfidf"], chats)
    return Entrant(Agent(Retriever(RECIPES["global-tfidf"], advice), empathy, gate), parts, files)


def _needed(value: Given | None, flag: str, counselor: str) -> Given:
    if value is None:
        raise InputError(f"The counselor {counselor} needs {flag}.")
    return value
