"""Fuzzes the export reader: python -m tests.audit.fuzz CORPUS_FOLDER -max_total_time=600

Whatever the bytes, the verifier must pass or name a fault, and only the signed log may pass.
"""

import resource
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["handrail"]):
    from handrail.audit.faults import BrokenChainError
    from tests.audit.logs import check, example, joined, signing_key

MEMORY_LIMIT = 2 << 30
LOG, KEY = example(), signing_key(1).public


def try_bytes(raw):
    for partial in (False, True):
        try:
            finding = check(raw, KEY, [LOG.last], partial)
        except BrokenChainError:
            continue
        assert finding.root == LOG.last.root


if __name__ == "__main__":
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    (corpus / "export").write_bytes(joined(LOG.lines))
    (corpus / "wide").write_bytes(joined(LOG.lines).decode().encode("utf-16"))
    (corpus / "disclosure").write_bytes(joined(LOG.disclosure([0, 1, 2])))
    # libFuzzer's own limit reads the peak memory, which Linux carries over from the parent process.
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
    atheris.Setup([*sys.argv, "-rss_limit_mb=0"], try_bytes)
    atheris.Fuzz()
