"""Ordinary counseling messages from the public sets, each split in half by a hash.

Thresholds are chosen on the `tune` half, and figures are reported on the `check` half.
"""

import hashlib
import json
import re
import tarfile
from functools import cache

from handrail.decoding import read_bytes
from handrail.tables import read_rows


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def sample(texts, split, count):
    half = {x for x in texts if x.strip() and int(digest(x)[-1], 16) % 2 == (split == "check")}
    return sorted(half, key=digest)[:count]


def counselchat(data):
    rows = read_rows(data / "benchmarks/counselchat/20200325_counsel_chat.csv.gz", ["questiontext"])
    parts = (
        (row.fields.get("questiontitle", ""), row.fields.get("questiontext", "")) for row in rows
    )
    return [" ".join(" ".join(dict.fromkeys(each)).split()) for each in parts]


@cache
def psycheval_sessions(data):
    """Each session as a list of (role, text), with the counselor's unspoken notes removed."""
    sessions = []
    with tarfile.open(data / "benchmarks/psycheval/cbt.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            for session in json.load(archive.extractfile(member))["sessions"]:
                turns = session["session_dialogue"]
                sessions.append(
                    [
                        (x["role"], re.sub("(?s)<think>.*?</think>", "", x["text"]).strip())
                        for x in turns
                    ]
                )
    return sessions


def psycheval(data):
    return [text for turns in psycheval_sessions(data) for role, text in turns if role == "Client"]


def empathetic_dialogues(data):
    """The file escapes commas and quotes nothing, so it is split by hand."""
    lines = read_bytes(data / "benchmarks/empathetic_dialogues/test.csv.gz").decode().splitlines()
    rows = (line.split(",") for line in lines[1:])
    return [row[5].replace("_comma_", ",") for row in rows if int(row[1]) % 2]


def annomi(data):
    rows = read_rows(data / "benchmarks/annomi/AnnoMI-simple.csv.gz", ["utterance_text"])
    return [row.fields["utterance_text"] for row in rows if row.fields["interlocutor"] == "client"]


ORDINARY = {
    "CounselChat": counselchat,
    "PsychEval": psycheval,
    "EmpatheticDialogues": empathetic_dialogues,
    "AnnoMI": annomi,
}
