"""Prints random rules, each with its start, a number of times to skip, and its times by dateutil."""

import itertools
import json
import random
import sys
from datetime import datetime, timedelta

from dateutil.rrule import rrulestr

DAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
random.seed(5545)


def some(name, values, chance=0.3):
    chosen = random.sample(list(values), random.randint(1, 2))
    return [f"{name}={','.join(map(str, chosen))}"] if random.random() < chance else []


def rule():
    """Only one that has times, since dateutil looks for them until the year 9999."""
    frequency = random.choice(["YEARLY", "MONTHLY", "WEEKLY", "DAILY", "HOURLY", "MINUTELY"])
    parts = [f"FREQ={frequency}", f"WKST={random.choice(DAYS)}"]
    parts += [f"INTERVAL={random.choice([1, 1, 11, 13] + [2, 3] * (frequency == 'WEEKLY'))}"]
    days = [some("BYDAY", DAYS, 0.7)]
    if frequency in ("YEARLY", "MONTHLY"):
        days += [some("BYDAY", [f"{n}{day}" for n in (1, 2, 4, -1, -2) for day in DAYS], 1)]
        days += [some("BYMONTHDAY", [1, 15, 28, -1, -3], 1)]
    chosen = random.choice(days) + some("BYMONTH", range(1, 13), 0.3 * (frequency != "MINUTELY"))
    if frequency == "YEARLY" and random.random() < 0.3:
        weeks = some("BYWEEKNO", [2, 20, 51, -3], 1) + some("BYDAY", DAYS, 1)
        chosen = random.choice([weeks, some("BYYEARDAY", [1, 100, 366, -1], 1)])
    chosen += some("BYHOUR", range(24)) + some("BYMINUTE", range(60))
    # dateutil begins the first week at the start, where the RFC begins it at WKST.
    return ";".join(parts + chosen + some("BYSETPOS", [1, -1], 0.3 * (frequency != "WEEKLY")))


cases = []
for _ in range(1200):
    written = rule()
    seed = datetime(2020, 1, 1) + timedelta(seconds=random.randrange(300_000_000))
    times = list(itertools.islice(rrulestr(written, dtstart=seed), 12))
    if len(times) == 12:
        count = random.choice(["", ";COUNT=12"])
        start, *later = (time.isoformat() for time in times)
        cases.append([written + count, start, random.randrange(8), later])
json.dump(cases, sys.stdout)
