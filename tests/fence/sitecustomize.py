"""Loaded into a process under test: blocks all but loopback, and can move the calendar."""

import datetime
import os
import sys
import time

LOOPBACK = {"127.0.0.1", "::1", "localhost", None}


def refuse_the_network(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in LOOPBACK:
        print(f"NETWORK BLOCKED: {host}", file=sys.stderr, flush=True)
        raise OSError("the network is blocked")


def move_the_calendar(days):
    # pandas extends datetime in C, and crashes if it finds a stand-in.
    import pandas  # noqa: F401

    real_time, real_datetime = time.time, datetime.datetime

    class Later(real_datetime):
        @classmethod
        def now(cls, tz=None):
            return real_datetime.now(tz) + datetime.timedelta(days=days)

    datetime.datetime = Later
    time.time = lambda: real_time() + days * 86400


sys.addaudithook(refuse_the_network)
print("Only loopback can be reached.", file=sys.stderr, flush=True)
if "DAYS_LATER" in os.environ:
    move_the_calendar(int(os.environ["DAYS_LATER"]))
