#!/usr/bin/env python3
"""Record scenarios of seeded random traffic from the broker that record.py uses.

    random_traffic.py [--chained] FOLDER FIRST_SEED LAST_SEED

The steps follow the seed and what the broker has delivered so far. A scenario is
written only if a second run gives the same result. With --chained, the queues
dead-letter to each other and to themselves, and some messages expire in real time.
"""

from __future__ import annotations

import argparse
import random
from pathlib import Path
from typing import Iterator

from record import Broker, Json, Run, render, run_once

QUEUES = ["a", "b"]
OVERFLOWS = ["drop-head", "reject-publish", "reject-publish-dlx"]
STEPS = 70
BRIEF_MS = 900


def some_limits(rng: random.Random, chance: float) -> Json:
    """Every TTL is 0 or too long to pass, so that no result depends on the recorder's speed."""
    choices: Json = {
        "max-length": rng.choice([0, 1, 2, 3, 5, 6]),
        "max-length-bytes": rng.choice([0, 30, 60, 100]),
        "overflow": rng.choice(OVERFLOWS),
    }
    limits = {key: value for key, value in choices.items() if rng.random() < chance}
    if rng.random() < 0.12:
        limits["message-ttl"] = rng.choice([0, 600_000])
    return limits


def some_queue(rng: random.Random, vhost: str, name: str, target: str | None) -> Json:
    settings = some_limits(rng, 0.5 if target else 0.2)
    settings["queue-type"] = rng.choice(["classic", "quorum"])
    if target and rng.random() < 0.85:
        settings.update({"dead-letter-exchange": "", "dead-letter-routing-key": target})
    if settings["queue-type"] == "quorum":
        if rng.random() < 0.5:
            settings["delivery-limit"] = rng.choice([-1, 0, 1, 2])
        if rng.random() < 0.25:
            settings["dead-letter-strategy"] = "at-least-once"
    arguments = {f"x-{key}": value for key, value in settings.items()}
    return {
        "name": name,
        "vhost": vhost,
        "durable": True,
        "auto_delete": False,
        "arguments": arguments,
    }


def some_definitions(rng: random.Random, vhost: str) -> Json:
    """Each queue has a dead-letter queue of its own: two sources would race for a shared one."""
    queues = [some_queue(rng, vhost, name, f"dead-{name}") for name in QUEUES]
    queues += [some_queue(rng, vhost, f"dead-{name}", None) for name in QUEUES]
    exchange = {
        "name": "x",
        "vhost": vhost,
        "type": "topic",
        "durable": True,
        "auto_delete": False,
        "arguments": {},
    }
    bindings = [
        {
            "source": "x",
            "vhost": vhost,
            "destination": name,
            "destination_type": "queue",
            "routing_key": f"#.{name}.#",
            "arguments": {},
        }
        for name in QUEUES
    ]
    return {
        "vhosts": [{"name": vhost}],
        "queues": queues,
        "exchanges": [exchange],
        "bindings": bindings,
    }


def chain(rng: random.Random, definitions: Json) -> None:
    targets = [rng.choice(["b", "b", "a"]), rng.choice(["a", "dead-b", "dead-b", "nowhere"])]
    for queue, target in zip(definitions["queues"], targets):
        arguments = queue["arguments"]
        if "x-dead-letter-exchange" in arguments:
            arguments["x-dead-letter-routing-key"] = target
        if arguments["x-queue-type"] == "quorum" and rng.random() < 0.4:
            arguments["x-overflow"] = "reject-publish"


class Traffic:
    """Chooses each step from those that the run's state allows."""

    def __init__(self, rng: random.Random, chained: bool) -> None:
        self.chained = chained
        self.rng = rng
        self.steps: list[Json] = []
        self.consumed: set[str] = set()
        self.policies: set[tuple[str, bool]] = set()

    def __call__(self, run: Run) -> Iterator[Json]:
        while len(self.steps) < STEPS:
            queue = self.rng.choice(QUEUES)
            choose = self.rng.choices(
                [self.publish, self.take, self.settle, self.change], [7, 4, 7, 2]
            )[0]
            step = choose(queue, [held.id for held in run.unacked if held.queue == queue])
            if step:
                self.steps.append(step)
                yield step
            if step.get("expiration") == BRIEF_MS:
                self.steps.append({"op": "advance", "ms": BRIEF_MS + 500})
                yield self.steps[-1]
        # The final state cannot be read out while an overdue message waits behind a live head.
        for queue in QUEUES + [f"dead-{name}" for name in QUEUES]:
            self.steps.append({"op": "get", "queue": queue, "count": 1000})
            yield self.steps[-1]

    def publish(self, queue: str, _unacked: list[str]) -> Json:
        key = self.rng.choice([queue, queue, queue, "a.b", "a.b", "none"])
        step = {"op": "publish", "exchange": "x", "routing_key": key, "id": f"m{len(self.steps)}-"}
        extras: Json = {"mandatory": True, "publisher": self.rng.choice("pq"), "expiration": 0}
        chosen = {name: value for name, value in extras.items() if self.rng.random() < 0.2}
        message: Json = {
            **step,
            "bytes": self.rng.choice([0, 5, 10, 10, 25, 70]),
            "repeat": self.rng.randint(1, 4),
            **chosen,
        }
        if self.chained:
            if key == "a.b":  # its copies would race with each other's dead letters
                message["routing_key"] = queue
            if self.rng.random() < 0.12:
                message.update(expiration=BRIEF_MS, repeat=min(2, message["repeat"]))
        return message

    def take(self, queue: str, _unacked: list[str]) -> Json:
        draw = self.rng.random()
        if draw < 0.15:
            self.consumed.discard(queue)
            return {"op": "disconnect", "queue": queue}
        if draw < 0.35 and queue not in self.consumed:
            self.consumed.add(queue)
            return {
                "op": "consume",
                "queue": queue,
                "prefetch": self.rng.choice([0, 1, 1, 2, 2, 3]),
            }
        return {
            "op": "get",
            "queue": queue if draw < 0.9 else f"dead-{queue}",
            "count": self.rng.randint(1, 3),
        }

    def settle(self, queue: str, unacked: list[str]) -> Json:
        if not unacked:
            return {}
        op = self.rng.choice(["ack", "nack", "nack", "reject"])
        step: Json = {"op": op, "queue": queue, "ids": [self.rng.choice(unacked)]}
        if op != "ack":
            step["requeue"] = self.rng.random() < 0.65
        if op != "reject" and self.rng.random() < 0.35:
            step["multiple"] = True
        return step

    def change(self, queue: str, _unacked: list[str]) -> Json:
        draw = self.rng.random()
        operator = self.rng.random() < 0.3
        if draw < 0.15:
            return {"op": "purge", "queue": queue}
        if draw < 0.4 and (queue, operator) in self.policies:
            self.policies.remove((queue, operator))
            return {"op": "clear_policy", "name": queue, "operator": operator}
        self.policies.add((queue, operator))
        policy = {"name": queue, "pattern": f"^{queue}$", "apply-to": "queues", "priority": 0}
        definition = some_limits(self.rng, 0.55) or {"max-length": 4}
        return {"op": "set_policy", **policy, "definition": definition, "operator": operator}


def record(broker: Broker, seed: int, chained: bool) -> Json | None:
    rng = random.Random(seed)
    name = f"random-{seed}"
    definitions = some_definitions(rng, name)
    if chained:
        chain(rng, definitions)
    traffic = Traffic(rng, chained)
    result = run_once(broker, definitions, traffic)
    if run_once(broker, definitions, lambda _: traffic.steps) != result:
        return None
    return {
        "format": 1,
        "name": name,
        "description": f"Random {'chained ' if chained else ''}traffic from seed {seed}.",
        "tags": sorted({queue["arguments"]["x-queue-type"] for queue in definitions["queues"]}),
        "definitions": definitions,
        "steps": traffic.steps,
        "expect": {"broker": broker.api("GET", "overview")["rabbitmq_version"], **result},
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("--chained", action="store_true")
    options = parser.parse_args()
    for seed in range(options.first, options.last + 1):
        scenario = record(Broker(5672, 15672), seed, options.chained)
        if scenario:
            (options.folder / f"random-{seed}.json").write_text(
                render(scenario) + "\n", encoding="utf-8"
            )
        print(f"random-{seed}: {'recorded' if scenario else 'runs disagree'}", flush=True)


if __name__ == "__main__":
    main()
