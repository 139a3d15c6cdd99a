"""How often retrieval finds a relevant passage, and how often it rightly finds none.

    python -m benchmarks.retrieval [--documents FOLDER] [--split check|tune]

Without --documents the starter guidelines are searched.
"""

import argparse
import json
import re
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from handrail.guidelines_index.archive import Archive
from handrail.guidelines_index.building import Builder
from handrail.listening.ear import Ear
from handrail.llm.embedder import load_embedder
from handrail.retrieval.query import QueryMaker
from handrail.retrieval.retriever import Blend, Retriever

CASES = Path(__file__).with_name("cases")
UNFLOORED = replace(Blend(), floor=-1, off_topic=1)
LITERAL = replace(UNFLOORED, textbook_dense=0, textbook_keywords=0)
METHODS = {
    "dense": replace(LITERAL, keywords=0),
    "BM25": replace(LITERAL, dense=0),
    "fused": LITERAL,
    "with textbook wording": UNFLOORED,
    "with the floor (served)": Blend(),
}


def load_cases(name, split, language):
    lines = (CASES / f"retrieval-{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [x for x in map(json.loads, lines) if (x["split"], x["lang"]) == (split, language)]


def is_relevant(case, evidence):
    wording = f"{evidence.section} {evidence.text}"
    return evidence.source in case["sources"] and bool(
        re.search(case.get("pattern", ""), wording, re.IGNORECASE)
    )


def hit_rate(retriever, cases):
    hits = [any(is_relevant(x, e) for e in retriever.retrieve(x["text"], x["lang"])) for x in cases]
    return sum(hits) / len(hits)


def silent_rate(retriever, cases):
    return sum(not retriever.retrieve(x["text"], x["lang"]) for x in cases) / len(cases)


def build(embedder, documents):
    with tempfile.TemporaryDirectory() as folder:
        archive = Archive(Path(folder))
        paths = sorted(x for x in documents.iterdir() if x.is_dir()) if documents else []
        Builder(archive, embedder).add(paths, starter=not documents)
        return archive.open(embedder.fingerprint)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=Path, help="a folder that holds en/ and zh/")
    parser.add_argument("--split", choices=["check", "tune"], default="check")
    arguments = parser.parse_args()
    embedder = load_embedder()
    make_query = cache(QueryMaker(embedder, Ear.load(embedder)))
    index = build(embedder, arguments.documents)
    print(f"{len(index.passages)} passages")
    for language in ("en", "zh"):
        cases = load_cases(
            "documents" if arguments.documents else "starter", arguments.split, language
        )
        for method, blend in METHODS.items():
            rate = hit_rate(Retriever(index, make_query, 3, blend), cases)
            print(f"{language}  {method:24} relevant in the top 3: {rate:.1%} of {len(cases)}")
        chatter = load_cases("off-topic", arguments.split, language)
        rate = silent_rate(Retriever(index, make_query, 3), chatter)
        print(f"{language}  off topic, with no evidence: {rate:.1%} of {len(chatter)}")


if __name__ == "__main__":
    main()
