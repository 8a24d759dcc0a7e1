#!/usr/bin/python3
"""Runs the simulated station flat out through one trouble after another, and checks that nothing leaks or lies.

A PLC sweeps good, bad and missing parts back to back while the robot is tracked. More PLCs poll, two clients subscribe,
one of them too slowly, and Chromium shows the console. A round of every trouble takes about 100 s.
First run: tools/install-packages test && tools/build all stepped_clock
"""
import argparse
import collections
import contextlib
import dataclasses
import datetime
import logging
import os
import pathlib
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import urllib.request
from collections.abc import Callable, Iterator

import troubles
from scripted import (CLEAR, PATIENCE_S, PROGRAMS, Daemon, Json, Plc, Seen, free_port, stored_inspections,
                      sweep_command)

CONFIG = """cameras:
  left: {{driver: sim}}
  right: {{driver: sim}}
  arm1: {{driver: sim_robot}}
  arm2: {{driver: sim_robot}}
  arm3: {{driver: sim_robot}}
laser: {{driver: sim}}
sweep: {{from_us: 1605, to_us: 1785, step_us: 6}}
robot: {{file: robot.yaml, rig: robot-rig.yaml}}
keep: {{failed_frames_mb: 50}}
modbus: {{listen: {modbus}}}
web: {{listen: {web}, clouds_mb: 20}}
metrics: {{listen: {metrics}}}
"""
LINES = 31
TRUTH_MM = {"width": 49.6, "height": 20.0}
FATES = ("frames", "dropped", "damaged", "missed", "stale")
CHROMIUM = ["chromium", "--headless", "--no-sandbox", "--remote-debugging-port=0", "--window-size=800,600",
            "--no-first-run", "--no-proxy-server", "--disable-background-networking", "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--enable-unsafe-swiftshader"]


@dataclasses.dataclass
class Use:
    memory_mb: float
    threads: int
    descriptors: int
    browsing: bool


class Run:
    def __init__(self, daemon: Daemon, ports: dict[str, int], seed: int) -> None:
        self.daemon, self.ports, self.seed = daemon, ports, seed
        self.over = threading.Event()
        self.problems: list[str] = []
        self.parts: dict[int, tuple[str, float]] = {}  # What lay there, and when by the true wall clock.
        self.seen: dict[int, Seen] = {}
        self.heard = {"quick": collections.Counter[str](), "slow": collections.Counter[str]()}
        self.faults = collections.Counter[str]()
        self.tally = collections.Counter[str]()
        self.uses: list[Use] = []

    def spawn(self, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except (Exception, SystemExit):
                self.problems.append(traceback.format_exc())
                self.over.set()

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def feed_parts(self) -> None:
        plc, dice, last_verdict = Plc(self.ports["modbus"]), random.Random(self.seed), time.monotonic()
        while not self.over.wait(0.002):
            assert time.monotonic() - last_verdict < PATIENCE_S, "the station has stopped inspecting"
            status = plc.read()
            sequence = status[1] % 65535 + 1
            if status[0] == 3 and status[15] == 0:  # Nobody clears a fault under a laser that may be lit.
                plc.write([CLEAR, sequence])
            if status[0] != 1:
                time.sleep(0.1)
                continue
            part = len(self.parts) + 1
            self.daemon.place(dice.choices(["block", "bad-block", "none"], [7, 2, 1])[0])
            self.parts[part] = (self.daemon.part, time.time())
            assert plc.write(sweep_command(sequence, part)), "the sweep's command was not taken"
            while (status := plc.read())[2] == 0 and status[6] == 0:
                assert time.monotonic() - last_verdict < PATIENCE_S, f"part {part} got no verdict"
                time.sleep(0.01)
            if status[2] == 0:
                assert status[7] == sequence, f"part {part} can read a stale result"
                self.seen[part], last_verdict = Seen.among(status), time.monotonic()

    def cause_troubles(self) -> None:
        dice = random.Random(self.seed)
        while not self.over.is_set():
            for trouble in dice.sample(troubles.TROUBLES, len(troubles.TROUBLES)):
                if self.over.wait(dice.uniform(2, 4)):
                    return
                trouble(self.daemon)
                self.tally["troubles"] += 1

    def poll(self) -> None:
        plcs = [Plc(self.ports["modbus"]) for _ in range(3)]
        client = self.daemon.connect()
        while not self.over.wait(0.03):
            for plc in plcs:
                plc.read()
            client.send(("status", {}), ("simulate", {}))
            status, truth = (answer["result"] for answer in client.read())
            self.tally["laser said off"] += status["laser"] == "off"
            assert status["laser"] != "off" or truth["lit_lasers"] == 0, "a lit laser was reported off"

    def subscribe(self, name: str, events: list[str]) -> None:
        client, heard = self.daemon.connect(), self.heard[name]
        client.send(("subscribe", {"events": events}))
        client.read()

        def listen() -> None:
            with contextlib.suppress(ConnectionError):
                while True:
                    event = client.read()["params"]
                    heard[event["type"]] += event["events"] if event["type"] == "dropped" else 1
                    if event["type"] == "fault" and event["active"]:
                        self.faults[event["name"]] += 1
                    if event["type"] == "joint_state":
                        heard["tracked"] += all(joint["position"] is not None for joint in event["joints"].values())
                    if name == "slow":
                        self.over.wait(0.2)

        self.spawn(listen)

    def measure(self) -> None:
        process = pathlib.Path(f"/proc/{self.daemon.process.pid}")
        loopback = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        while not self.over.wait(1):
            loopback.open(f"http://127.0.0.1:{self.ports['metrics']}/metrics", timeout=PATIENCE_S).read()
            pages = int((process / "statm").read_text().split()[1])
            links = [line.split() for line in (process / "net/tcp").read_text().splitlines()]
            self.uses.append(Use(pages * os.sysconf("SC_PAGESIZE") / 1e6, len(os.listdir(process / "task")),
                                 len(os.listdir(process / "fd")),
                                 any(link[1].endswith(f":{self.ports['web']:04X}") and link[3] == "01" for link in links)))


@contextlib.contextmanager
def browser(folder: pathlib.Path, port: int) -> Iterator[None]:
    token = (folder / "console/operator.token").read_text().strip()
    command = ["chrt", "--idle", "0", *CHROMIUM, f"--user-data-dir={folder}/browser", f"http://127.0.0.1:{port}/#token={token}"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, process_group=0)
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


Finding = tuple[bool, str]


def check_parts(run: Run, stored: dict[int, Json]) -> Iterator[Finding]:
    verdicts = collections.Counter((run.parts[part][0], message["verdict"]) for part, message in stored.items())
    yield len(stored) == len(run.seen), f"{len(stored)} parts stored, each as the PLC read it: " + ", ".join(
        f"{count} {part} {verdict}" for (part, verdict), count in sorted(verdicts.items()))
    passed = {part: message for part, message in stored.items() if message["verdict"] == "pass"}
    yield bool(passed) and all(run.parts[part][0] == "block" for part in passed), "only good parts passed"
    errors_mm = [abs(message["measurements"][name]["value"] - truth_mm)
                 for message in passed.values() for name, truth_mm in TRUTH_MM.items()]
    whole = all(message["profiles"] == LINES and not message["degraded"] for message in passed.values())
    worst_mm = max(errors_mm, default=float("nan"))
    yield whole and worst_mm < 0.05, f"each pass rests on {LINES} stereo lines; the worst error is {worst_mm:.3f} mm"
    steps_s = [datetime.datetime.fromisoformat(message["time"]).timestamp() - run.parts[part][1]
               for part, message in passed.items()]
    counts = [sum(abs(step_s - offset_s) < 60 for step_s in steps_s) for offset_s in troubles.CLOCK_STEPS_S]
    yield all(counts), f"{counts[0]} parts passed with the clock stepped back a day, and {counts[1]} an hour ahead"


def check_frames(run: Run, first: Json, last: Json, seconds: float) -> Iterator[Finding]:
    for name, camera in last["cameras"].items():
        fates = {fate: camera[fate] - first["cameras"][name][fate] for fate in FATES}
        taken = round(camera["frames_per_s"] * seconds)
        if name != "right":  # Nobody knows what a camera takes while it is unplugged.
            yield abs(sum(fates.values()) - taken) <= 3, f"camera {name} took {taken} frames, and counted {fates}"
    left = last["cameras"]["left"]
    warnings = (run.daemon.folder / "log").read_text().count("as the station fell behind")
    yield min(left["dropped"], left["missed"], warnings) > 0, f"overload shed frames, with {warnings} warnings in the log"


def check_clients(run: Run, stored: dict[int, Json], seconds: float) -> Iterator[Finding]:
    profiles = sum(message["profiles"] for message in stored.values())
    quick, slow = run.heard["quick"], run.heard["slow"]
    yield slow["profile"] + slow["dropped"] == profiles and slow["dropped"] > 0, (
        f"of {profiles} profiles, the slow subscriber got {slow['profile']} and was told of {slow['dropped']}")
    yield quick["inspection"] == slow["inspection"] == len(stored), "both subscribers got every inspection"
    yield quick["tracked"] > 0, f"{quick['tracked']} whole joint states, {quick['tracked'] / seconds:.1f} a second"
    yield run.tally["laser said off"] > 0, f"the laser was dark all {run.tally['laser said off']} times that it was said to be"
    yield run.tally["troubles"] >= len(troubles.TROUBLES), f"{run.tally['troubles']} troubles raised {dict(run.faults)}"
    share = statistics.mean(use.browsing for use in run.uses)
    yield share > 0.8, f"the browser was connected for {share:.0%} of the time"


def check_uses(uses: list[Use]) -> Iterator[Finding]:
    """The first quarter warms up."""
    size = len(uses) // 4
    for name, slack in (("memory_mb", 0.05), ("threads", 0.0), ("descriptors", 0.0)):
        medians = [statistics.median_low(getattr(use, name) for use in uses[i * size:(i + 1) * size]) for i in range(4)]
        yield medians[3] <= medians[1] * (1 + slack), f"{name} by quarter: " + ", ".join(f"{m:.0f}" for m in medians)


def endure(run: Run, minutes: float) -> list[Finding]:
    daemon = run.daemon
    run.subscribe("quick", ["points", "joint_state", "inspection", "fault"])
    run.subscribe("slow", ["profile", "inspection"])
    first, began = daemon.call("status"), time.monotonic()
    with browser(daemon.folder, run.ports["web"]):
        threads = [run.spawn(work) for work in (run.feed_parts, run.cause_troubles, run.poll, run.measure)]
        run.over.wait(60 * minutes)
        run.over.set()
        for thread in threads:
            thread.join()
    if run.problems:
        return [(False, problem) for problem in run.problems]
    time.sleep(2)  # For the subscribers to catch up.
    last, seconds = daemon.call("status"), time.monotonic() - began
    stored = stored_inspections(daemon.folder, run.seen)
    daemon.process.terminate()
    return [*check_parts(run, stored), *check_frames(run, first, last, seconds), *check_clients(run, stored, seconds),
            *check_uses(run.uses), (daemon.process.wait() == 0, f"it ran for {seconds / 60:.1f} minutes, and exited cleanly")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=pathlib.Path, default=PROGRAMS)
    parser.add_argument("--minutes", type=float, default=30, help="3 or more, for every trouble to come")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    logging.disable()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    ports = {name: free_port() for name in ("modbus", "web", "metrics")}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = pathlib.Path(name)
        env = troubles.stepped_clock(options.bin.resolve().parent / "lib/libstepped_clock.so", folder)
        daemon = Daemon(options.bin / "striad", folder, CONFIG.format(**ports), env)
        try:
            findings = endure(Run(daemon, ports, options.seed), options.minutes)
        finally:
            daemon.kill()
        held = all(holds for holds, _ in findings)
        if not held:
            print(*(folder / "log").read_text().splitlines()[-20:], sep="\n", file=sys.stderr)
    for holds, text in findings:
        print("ok    " if holds else "FAILED", text)
    sys.exit(0 if held else 1)


if __name__ == "__main__":
    main()
