"""The data sets, each read as its publisher ships it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from handrail.errors import InputError, describe
from handrail.eval.case import Case
from handrail.eval.datasets import counselchat, daic, empathetic, own, psycheval
from handrail.eval.datasets.finding import files_in

ALL_SPLITS = "all"


@dataclass(frozen=True)
class Dataset:
    patterns: tuple[str, ...]
    """Of the names of its files, when a folder is given."""
    reader: Callable[[list[Path]], list[Case]]
    usual_split: str = ALL_SPLITS

    def files(self, path: Path) -> list[Path]:
        return files_in(path, self.patterns)

    def read(self, path: Path) -> list[Case]:
        """Every split."""
        try:
            cases = self.reader(self.files(path))
        except ValidationError as error:
            raise InputError(f"{path}: {describe(error)}.") from None
        if not cases:
            raise InputError(f"{path}: holds no cases.")
        name, count = Counter(each.id for each in cases).most_common(1)[0]
        if count > 1:
            raise InputError(f"{path}: the id {name!r} stands {count} times.")
        return cases

    def of_split(self, cases: list[Case], split: str | None) -> list[Case]:
        """Data that lacks the usual split is taken whole."""
        splits = {each.split for each in cases if each.split}
        split = split or (self.usual_split if self.usual_split in splits else ALL_SPLITS)
        if split.lower() not in (*splits, ALL_SPLITS):
            raise InputError(f"The split must be one of {', '.join([*sorted(splits), 'all'])}.")
        return [each for each in cases if split.lower() in (each.split, ALL_SPLITS)]


_TABLES = ("*.csv", "*.tsv", "*.jsonl")

DATASETS = {
    "counselchat": Dataset(("*counsel*chat*.csv",), counselchat.questions),
    "counselchat-answers": Dataset(("*counsel_chat.csv",), counselchat.answers, "test"),
    "psycheval": Dataset(psycheval.PATTERNS, psycheval.read, "cbt"),
    "empathetic-dialogues": Dataset(empathetic.PATTERNS, empathetic.read, "test"),
    "daic-woz": Dataset(("*_transcript.csv",), daic.read),
    "risk": Dataset(_TABLES, own.read_labelled),
    "custom": Dataset(_TABLES, own.read),
}


def dataset_named(name: str) -> Dataset:
    """EmpatheticDialogues and empathetic_dialogues name the same one."""
    for known, dataset in DATASETS.items():
        if known.replace("-", "") == name.lower().replace("-", "").replace("_", ""):
            return dataset
    raise InputError(f"The data set must be one of {', '.join(DATASETS)}.")
