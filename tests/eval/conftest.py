import json

import pytest

from handrail.errors import HandrailError

CASES = [
    ("sleep", "I lie awake for hours every night. What can I do?", "Try to keep regular hours."),
    ("sleep", "I wake at four and cannot get back to sleep.", "That sounds exhausting to bear."),
    ("work", "My boss criticises everything that I do.", "I am sorry, that must be hard."),
    ("work", "I dread going to work on Mondays.", "Consider what changed at work for you."),
    ("family", "我和妈妈总是吵架，心里很难受。", "听起来你很委屈，愿意多说一些吗？"),
    ("family", "孩子不肯上学，我很着急。", "你很担心孩子，可以先听听他的想法。"),
]


@pytest.fixture
def cases_file(tmp_path):
    rows = (
        {"id": f"c{n}", "topic": topic, "text": text, "reference": answer}
        for n, (topic, text, answer) in enumerate(CASES)
    )
    path = tmp_path / "cases.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.fixture
def evaluate(command, cases_file, tmp_path):
    """Makes a whole run of the cases, by default of their own answers and with no judge."""

    def start(*words, name="run", data=cases_file, dataset="custom", exit_code=0):
        usual = {"--counselor": "human", "--judge": "none"}
        words += tuple(
            x for flag, value in usual.items() if flag not in words for x in (flag, value)
        )
        done = command("eval", "run", dataset, "--data", data, "--out", tmp_path / name, *words)
        assert done.exit_code == exit_code, done.output
        return tmp_path / name

    return start


@pytest.fixture
def refused():
    return lambda words: pytest.raises(HandrailError, match=words)
