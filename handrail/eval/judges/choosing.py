"""From a judge's name and options to the judge."""

from handrail.errors import InputError
from handrail.eval.judges.language_models import LocalJudge, RemoteJudge
from handrail.eval.judges.rubric import Judge, Rubric
from handrail.eval.judges.sheets import SheetJudge
from handrail.eval.judges.trained import TrainedJudge
from handrail.eval.options import JudgeOptions, endpoint_of
from handrail.eval.workbench import Workbench

NAMES = ("local", "endpoint", "trained", "sheet", "none")


def choose_judge(options: JudgeOptions, rubric: Rubric, bench: Workbench) -> Judge | None:
    name = options.judge
    if name not in NAMES:
        raise InputError(f"The judge must be one of {', '.join(NAMES)}.")
    if "url" in options.endpoint and name != "endpoint":
        raise InputError("--judge-url goes with --judge endpoint.")
    if options.file and name not in ("trained", "sheet"):
        raise InputError("--judge-file goes with --judge trained or sheet.")
    if name == "none":
        return None
    if name == "local":
        return LocalJudge(bench.model, rubric)
    if name == "endpoint":
        return RemoteJudge(endpoint_of(options.endpoint, "--judge-"), rubric)
    if options.file is None:
        raise InputError(f"The judge {name} needs --judge-file.")
    if name == "sheet":
        return SheetJudge(options.file, rubric)
    return TrainedJudge(options.file, bench.embedder, rubric)
