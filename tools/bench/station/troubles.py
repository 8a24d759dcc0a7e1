"""What endurance.py does to its station. Each trouble lasts a few seconds, and undoes itself."""
import contextlib
import functools
import os
import pathlib
import signal
import sqlite3
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable

from scripted import Daemon

CLOCK_STEPS_S = (-86_400, 3_600)


def stepped_clock(library: pathlib.Path, folder: pathlib.Path) -> dict[str, str]:
    """The environment of a process whose wall clock step_clock moves."""
    if not library.exists():
        sys.exit(f"{library} is missing; run: tools/build all stepped_clock")
    (folder / "clock").write_bytes(struct.pack("q", 0))
    return os.environ | {"LD_PRELOAD": str(library), "STRIA_CLOCK_STEP": str(folder / "clock")}


def step_clock(offset_s: int, daemon: Daemon) -> None:
    with open(daemon.folder / "clock", "r+b") as clock:
        clock.write(struct.pack("q", offset_s))
    time.sleep(4)


def break_camera(fault: str, daemon: Daemon) -> None:
    daemon.call("simulate", camera="right", fault=fault)
    time.sleep(3)
    daemon.call("simulate", camera="right", fault="none")


def break_controller(fault: str, daemon: Daemon) -> None:
    daemon.call("simulate", controller_fault=fault)
    time.sleep(3)
    daemon.call("simulate", controller_fault="none")


def stop(daemon: Daemon) -> None:
    daemon.call("stop")
    time.sleep(1)
    daemon.call("start")


def pause(daemon: Daemon) -> None:
    """The whole process gets a fifth of the time, so the cameras' own buffers overflow."""
    for _ in range(6):
        daemon.process.send_signal(signal.SIGSTOP)
        time.sleep(0.4)
        daemon.process.send_signal(signal.SIGCONT)
        time.sleep(0.1)


def stall(daemon: Daemon) -> None:
    """A reload holds the station's thread while the store is locked, so the rings overflow."""
    with contextlib.closing(sqlite3.connect(daemon.folder / "results.db", check_same_thread=False)) as store:
        store.execute("BEGIN IMMEDIATE")
        release = threading.Timer(1.5, store.rollback)
        release.start()
        daemon.call("reload")
        release.join()


def starve(daemon: Daemon) -> None:
    """Every thread of the daemon shares one core with eight busy processes."""
    cores = os.sched_getaffinity(0)
    spin = "import time\nend = time.monotonic() + 3\nwhile time.monotonic() < end: pass"
    hogs = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(8)]
    threads = [int(name) for name in os.listdir(f"/proc/{daemon.process.pid}/task")]
    for task in threads + [hog.pid for hog in hogs]:
        os.sched_setaffinity(task, {min(cores)})
    for hog in hogs:
        hog.wait()
    for task in threads:
        os.sched_setaffinity(task, cores)


def crowd(daemon: Daemon) -> None:
    """Many clients ask for bulky answers, and go without reading them."""
    clients = [daemon.connect() for _ in range(40)]
    for client in clients:
        client.send(("subscribe", {"events": ["points"]}), ("cloud", {}), ("results", {"newest": True}), ("snapshot", {}))
    time.sleep(3)
    for client in clients:
        client.close()


TROUBLES: list[Callable[[Daemon], None]] = [
    *(functools.partial(break_camera, f) for f in ("unplugged", "silent", "frozen", "blacked-out", "lost-packets")),
    *(functools.partial(break_controller, f) for f in ("unplugged", "dead-laser", "stuck-laser", "stuck-servo")),
    *(functools.partial(step_clock, offset_s) for offset_s in CLOCK_STEPS_S),
    stop, pause, stall, starve, crowd,
]
