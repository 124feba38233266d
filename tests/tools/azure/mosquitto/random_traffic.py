#!/usr/bin/env python3
"""Prints a scenario of seeded random traffic, for record.py to fill in.

It stays where Mosquitto follows the rules that weir models: no two filters of one client overlap,
and a client keeps its Receive Maximum. Mosquitto 2.0.11 also needs that to be 1, or out of reach.
"""

import argparse
import json
import random
from typing import Any

Json = dict[str, Any]

TOPICS = ["plant", "plant/1", "plant/2", "plant/1/temp", "plant//temp", "/plant", "$app/1", "yard"]
FILTERS = {
    "a": ["#", "$app/#"],
    "b": ["+", "+/+", "plant/+/temp", "$app/1"],
    "c": ["plant/#", "/+", "yard"],
    "d": ["+/1/#", "plant/2", "plant//+", "plant"],
}


class Traffic:
    def __init__(self, seed: int, windows: list[int]) -> None:
        self._rng = random.Random(seed)
        self._windows = {client: self._rng.choice(windows) for client in FILTERS}
        self._online: set[str] = set()

    def step(self, number: int) -> Json:
        if self._rng.random() < 0.35:
            return {"op": "publish", "topic": self._rng.choice(TOPICS), "id": f"m{number}.",
                    "qos": self._qos(), "repeat": self._rng.randint(1, 3)}
        client = self._rng.choice(list(FILTERS))
        op = self._rng.choices(["connect", "disconnect", "subscribe", "unsubscribe", "ack"],
                               [1, 3, 6, 1, 5])[0]
        op = op if client in self._online else "connect"
        return {"op": op, "client": client} | self._fields(op, client)

    def _fields(self, op: str, client: str) -> Json:
        if op == "connect":
            self._online.add(client)
            return {"clean_start": self._rng.random() < 0.1,
                    "session_expiry": self._rng.choice([0] + [3600, 0xFFFFFFFF] * 5),
                    "receive_maximum": self._windows[client]}
        if op == "disconnect":
            self._online.remove(client)
            return {}
        if op == "ack":
            return {"count": self._rng.randint(1, 4)}
        fields = {"filter": self._rng.choice(FILTERS[client])}
        return fields | {"qos": self._qos()} if op == "subscribe" else fields

    def _qos(self) -> int:
        return int(self._rng.random() < 0.85)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--steps", type=int, default=120)
    parser.add_argument("--windows", type=int, nargs="+", default=[1, 65535])
    arguments = parser.parse_args()
    traffic = Traffic(arguments.seed, arguments.windows)
    windows = " ".join(map(str, arguments.windows))
    print(json.dumps({"format": 1, "name": f"random-{arguments.seed}",
                      "description": f"random_traffic.py {arguments.seed} --windows {windows}",
                      "definitions": {},
                      "steps": [traffic.step(number) for number in range(arguments.steps)]}))


if __name__ == "__main__":
    main()
