#!/usr/bin/env python3
"""Plays session scenarios on a real Mosquitto, which it starts on loopback, one per scenario.

    record.py FILE...           writes what the broker did into each file's "expect"
    record.py --check FILE...   compares only; exits 1 on a difference

A result is written only if two runs agree. The first mosquitto on PATH is used, and --check skips
what another version recorded. Exits 77 if there is no Mosquitto, or nothing to compare.
Mosquitto drops the incoming message when a queue is full, so its limit is put out of reach.
"""

import argparse
import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Iterator

from client import Client, Delivery

Json = dict[str, Any]

MOSQUITTO = shutil.which("mosquitto", path=os.environ.get("PATH", "") + ":/usr/sbin") or ""
OUTCOMES = {None: "sent", 0x00: "success", 0x10: "no_matching_subscribers"}
CONFIGURATION = """listener {port} 127.0.0.1
allow_anonymous true
max_queued_messages 1000000
set_tcp_nodelay true
sys_interval 0
log_dest none
"""


def broker_version() -> str:
    usage = subprocess.run([MOSQUITTO, "-h"], capture_output=True, text=True, check=False).stdout
    return usage.splitlines()[0].replace(" version", "")


@contextlib.contextmanager
def running_broker() -> Iterator[int]:
    """Yields the port of a new, empty broker."""
    with socket.socket() as reservation, tempfile.TemporaryDirectory() as folder:
        # Bound but not listening: the system gives the port to no one else, and Mosquitto, which
        # also sets SO_REUSEADDR, can take it.
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        port = reservation.getsockname()[1]
        configuration = Path(folder, "mosquitto.conf")
        configuration.write_text(CONFIGURATION.format(port=port))
        with subprocess.Popen([MOSQUITTO, "-c", configuration]) as broker:
            try:
                await_listener(broker, port)
                yield port
            finally:
                broker.terminate()


def await_listener(broker: "subprocess.Popen[bytes]", port: int) -> None:
    while broker.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    raise RuntimeError(f"Mosquitto ended at once, with status {broker.returncode}")


def message_id(delivery: Delivery) -> str:
    return delivery.payload.decode().rstrip()


def describe(delivery: Delivery) -> Json:
    message = {"id": message_id(delivery), "topic": delivery.topic, "qos": delivery.qos}
    return message | {"dup": True} if delivery.dup else message


class Player:
    """Has one method for each `op`; each returns the step's result."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._publisher = Client(port)
        self._publisher.connect("recording publisher", clean_start=True)
        self._online: dict[str, Client] = {}
        self._unacked: dict[str, list[Delivery]] = {}

    def play(self, step: Json) -> Json:
        result: Json = getattr(self, step["op"])(step)
        self._publisher.collect()
        pushed = {name: self._collect(name) for name in sorted(self._online)}
        pushed = {name: messages for name, messages in pushed.items() if messages}
        return result | {"pushed": pushed} if pushed else result

    def finish(self) -> Json:
        """Every client connects once more and acknowledges whatever it is sent."""
        final = {}
        for name in sorted(self._unacked):
            result = self.connect({"client": name})
            messages: list[Json] = []
            while arrived := self._collect(name):
                messages += arrived
                self.ack({"client": name})
            final[name] = {"session_present": result["session_present"], "messages": messages}
        return final

    def connect(self, step: Json) -> Json:
        name, client = step["client"], Client(self._port)
        present = client.connect(name, step.get("clean_start", False), step.get("session_expiry"),
                                 step.get("receive_maximum", 65535))
        result = {"session_present": present}
        if name in self._online:
            self._online[name].await_close()
            result["took_over"] = True
        self._online[name] = client
        self._unacked[name] = []
        return result

    def disconnect(self, step: Json) -> Json:
        self._online.pop(step["client"]).disconnect(step.get("session_expiry"))
        return {}

    def subscribe(self, step: Json) -> Json:
        client = self._online[step["client"]]
        return {"granted": client.subscribe(step["filter"], step.get("qos", 1))}

    def unsubscribe(self, step: Json) -> Json:
        return {"existed": self._online[step["client"]].unsubscribe(step["filter"]) == 0}

    def publish(self, step: Json) -> Json:
        ids = [step["id"]]
        if "repeat" in step:
            ids = [f"{step['id']}{number + 1}" for number in range(step["repeat"])]
        payloads = [name.encode().ljust(step.get("bytes", 0)) for name in ids]
        codes = [self._publisher.publish(step["topic"], payload, step.get("qos", 1),
                                         step.get("expiry")) for payload in payloads]
        return {"outcomes": [OUTCOMES[code] for code in codes]}

    def ack(self, step: Json) -> Json:
        unacked = self._unacked[step["client"]]
        chosen = unacked[:step.get("count")]
        if "ids" in step:
            by_id = {message_id(delivery): delivery for delivery in reversed(unacked)}
            chosen = [by_id[name] for name in step["ids"]]
        for delivery in chosen:
            unacked.remove(delivery)
            self._online[step["client"]].acknowledge(delivery.packet_id)
        return {}

    def advance(self, step: Json) -> Json:
        time.sleep(step["ms"] / 1000)
        return {}

    def _collect(self, name: str) -> list[Json]:
        arrived = self._online[name].collect()
        self._unacked[name] += [delivery for delivery in arrived if delivery.qos == 1]
        return [describe(delivery) for delivery in arrived]


def run(scenario: Json) -> Json:
    with running_broker() as port:
        player = Player(port)
        steps = [player.play(step) for step in scenario["steps"]]
        return {"steps": steps, "final": player.finish()}


def layout(value: Any, indent: str = "") -> str:
    """JSON with one step, result or client on each line."""
    inner = indent + "  "
    if isinstance(value, list) and value and isinstance(value[0], dict):
        lines = [inner + json.dumps(item) for item in value]
        return "[\n" + ",\n".join(lines) + f"\n{indent}]"
    if isinstance(value, dict) and value and len(indent) < 6:
        lines = [f"{inner}{json.dumps(key)}: {layout(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    return json.dumps(value)


def record(path: Path) -> bool:
    scenario = json.loads(path.read_text())
    result = run(scenario)
    if result != run(scenario):
        print(f"{path}: two runs differ; nothing written", file=sys.stderr)
        return False
    scenario["expect"] = {"broker": broker_version()} | result
    path.write_text(layout(scenario) + "\n")
    return True


def made_by(broker: str, paths: list[Path]) -> list[Path]:
    return [path for path in paths if json.loads(path.read_text())["expect"]["broker"] == broker]


def check(path: Path) -> bool:
    scenario = json.loads(path.read_text())
    same = all(scenario["expect"][key] == value for key, value in run(scenario).items())
    print(f"{path.name}: {'same' if same else 'DIFFERS'}")
    return same


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("files", nargs="+", type=Path)
    arguments = parser.parse_args()
    if not MOSQUITTO:
        print("Mosquitto is not installed: apt-get install mosquitto", file=sys.stderr)
        return 77
    files = made_by(broker_version(), arguments.files) if arguments.check else arguments.files
    if not files:
        print(f"None of these was recorded from {broker_version()}", file=sys.stderr)
        return 77
    with ThreadPoolExecutor(max_workers=8) as pool:
        results = list(pool.map(check if arguments.check else record, files))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
