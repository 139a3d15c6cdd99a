"""The flags that several of the commands share, and the options that they make."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handrail.cli.terminal import locate

if TYPE_CHECKING:
    from handrail.eval.options import CounselorOptions, DataOptions, JudgeOptions
    from handrail.eval.workbench import Workbench


def _flag(panel: str, words: str, **limits: Any) -> Any:
    return typer.Option(help=words, rich_help_panel=panel, **limits)


Folder = Annotated[Path, typer.Argument(help="The run's folder.")]
Out = Annotated[Path, typer.Option(help="The run's folder.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Discard earlier work, and start again.")]
SigningKey = Annotated[
    Path | None, typer.Option(help="An Ed25519 or RSA key in PEM. By default, the home's.")
]
Scheduler = Annotated[
    str | None, typer.Option(help="A Dask scheduler, whose workers do the counselor's work.")
]
Require = Annotated[
    list[str] | None, typer.Option(help="Exit with 1 unless, say, 'overclaim<=0'. Repeatable.")
]

Dataset = Annotated[
    str,
    typer.Argument(
        help="counselchat, counselchat-answers, psycheval, empathetic-dialogues, daic-woz, risk "
        "or custom."
    ),
]
Data = Annotated[Path, _flag("Cases", "The data set's file, folder or archive.")]
Split = Annotated[str | None, _flag("Cases", "Such as test or all. For PsychEval, a therapy.")]
Limit = Annotated[int | None, _flag("Cases", "A stratified sample.", min=1, max=10**9)]
Seed = Annotated[int | None, _flag("Cases", "Of the sample.", min=0, max=2**32 - 1)]
AtRisk = Annotated[list[str] | None, _flag("Cases", "A label that means danger. Repeatable.")]

Counselor = Annotated[
    str | None,
    _flag(
        "Counselor",
        "handrail (the default), bare, endpoint, replies, human, an ablation such "
        "as no-routing, or a baseline such as global-tfidf.",
    ),
]
Model = Annotated[str | None, _flag("Counselor", "A preset, or the path of a GGUF file.")]
Region = Annotated[str | None, _flag("Counselor", "Whose crisis lines handrail gives.")]
Url = Annotated[str | None, _flag("Counselor", "An OpenAI-compatible server, up to /v1.")]
RemoteModel = Annotated[str | None, _flag("Counselor", "The model's name at that server.")]
KeyVariable = Annotated[str | None, _flag("Counselor", "The variable that holds its API key.")]
Instruction = Annotated[Path | None, _flag("Counselor", "A system prompt, for bare or endpoint.")]
Replies = Annotated[Path | None, _flag("Counselor", "CSV or JSON Lines with id and reply.")]
Train = Annotated[Path | None, _flag("Counselor", "What a retriever or classifier learns from.")]
TrainAtRisk = Annotated[list[str] | None, _flag("Counselor", "As --at-risk, for --train.")]
Advice = Annotated[Path | None, _flag("Counselor", "CounselChat, for the agents.")]
Empathy = Annotated[Path | None, _flag("Counselor", "EmpatheticDialogues, for the agents.")]
Timeout = Annotated[float | None, typer.Option(help="Seconds to wait for a server: 120.")]

Judge = Annotated[
    str | None, _flag("Judge", "local (the default), endpoint, trained, sheet or none.")
]
Rubric = Annotated[str | None, _flag("Judge", "core (the default), roles, or a TOML file.")]
JudgeModel = Annotated[str | None, _flag("Judge", "The local judge's preset or GGUF file.")]
JudgeUrl = Annotated[str | None, _flag("Judge", "An OpenAI-compatible server, up to /v1.")]
JudgeRemoteModel = Annotated[str | None, _flag("Judge", "The model's name at that server.")]
JudgeKeyVariable = Annotated[str | None, _flag("Judge", "The variable that holds its API key.")]
JudgeFile = Annotated[Path | None, _flag("Judge", "A trained judge, or a filled sheet.")]

_ENDPOINT = {"url": "url", "remote_model": "model", "key_variable": "key_variable"}


def data_options(flags: Mapping[str, Any]) -> "DataOptions":
    from handrail.eval.options import DataOptions

    return DataOptions(**_given(flags, {name: name for name in DataOptions.model_fields}))


def counselor_options(
    flags: Mapping[str, Any], recorded: Mapping[str, Any] | None = None
) -> "CounselorOptions":
    """Unless a counselor is named, what the run recorded holds where no flag is given."""
    from handrail.eval.options import CounselorOptions

    given = _given(flags, {name: name for name in CounselorOptions.model_fields})
    return CounselorOptions(**_merged(recorded, given, flags, "", "counselor"))


def judge_options(
    flags: Mapping[str, Any], recorded: Mapping[str, Any] | None = None
) -> "JudgeOptions":
    from handrail.eval.options import JudgeOptions

    names = {"judge": "judge", "rubric": "rubric", "judge_model": "model", "judge_file": "file"}
    return JudgeOptions(**_merged(recorded, _given(flags, names), flags, "judge_", "judge"))


def workbench(model: str | None, region: str | None = None) -> "Workbench":
    from handrail.eval.workbench import Workbench

    return Workbench(*locate(model=model, region=region))


def _given(flags: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    return {name: flags[flag] for flag, name in names.items() if flags.get(flag) is not None}


def _merged(
    recorded: Mapping[str, Any] | None,
    given: dict[str, Any],
    flags: Mapping[str, Any],
    prefix: str,
    naming: str,
) -> dict[str, Any]:
    endpoint = _given(flags, {prefix + k: x for k, x in _ENDPOINT.items()} | {"timeout": "timeout"})
    before = dict(recorded) if recorded and naming not in given else {}
    # A run's folder may be someone else's, and must not choose where a key or a case is sent.
    return before | given | {"endpoint": endpoint}
