#!/usr/bin/python3
"""Plays a PLC (pymodbus) against the simulated station, and checks the handshake against the store afterwards.

The daemon is killed at random moments. The PLC reboots, loses replies and repeats its command, and its sequence wraps.
Good and bad parts come in a random order, so a result that is tied to the wrong part shows.
"""
import argparse
import logging
import pathlib
import random
import sys
import tempfile
import time

from scripted import PATIENCE_S, PROGRAMS, START, VERDICTS, Daemon, Plc, Seen, free_port, stored_inspections, sweep_command

CONFIG = """cameras: {{left: {{driver: sim}}, right: {{driver: sim}}}}
laser: {{driver: sim}}
sweep: {{from_us: 1610, to_us: 1780, step_us: 17}}
safety: {{frame_timeout_s: 60}}
keep: {{failed_frames_mb: 0}}
simulation: {{frames_per_s: 60, in_phase: true}}
modbus: {{listen: {port}}}
"""


def run_cycle(daemon: Daemon, plc: Plc, part: int, kill_after_s: float | None, dice: random.Random) -> Seen | None:
    """None if the PLC rebooted, and so gave the part up."""
    began = time.monotonic()
    while (status := plc.read())[0] != 1:
        assert time.monotonic() - began < PATIENCE_S, f"the station stays in state {status[0]}, fault {status[12]}"
        time.sleep(0.02)
    daemon.place("block" if is_good(part) else "bad-block")
    sequence = status[1] % 65535 + 1
    reboot_after_s = dice.uniform(0, 0.5) if kill_after_s is None and dice.random() < 0.1 else None
    began = time.monotonic()
    while (elapsed_s := time.monotonic() - began) < PATIENCE_S:
        acknowledged = plc.write(sweep_command(sequence, part), lose_reply=dice.random() < 0.15)
        status = plc.read()
        assert not acknowledged or status[6] == 0 or status[7] == sequence, f"part {part} can read a stale result"
        assert status[1] != sequence or status[2] == 0, f"part {part} was refused: {status[2]}"
        done = status[6] != 0 and status[7] == sequence
        if kill_after_s is not None and (done or elapsed_s >= kill_after_s):
            if dice.random() < 0.5:
                plc.write(sweep_command(sequence, part), lose_reply=True)
            daemon.kill()
            daemon.start()
            kill_after_s = None
        if done:
            return Seen.among(status)
        if reboot_after_s is not None and elapsed_s >= reboot_after_s:
            plc.client.close()
            while not plc.write([0, 0]):
                time.sleep(0.02)
            assert plc.read()[6] == 0, "sequence 0 left a result"
            return None
        time.sleep(0.02)
    sys.exit(f"part {part} got no verdict")


def kill_in_command(daemon: Daemon, plc: Plc, part: int, delay_s: float) -> Seen | None:
    """Kills the daemon while it is storing the command, and sends the command again."""
    while (status := plc.read())[0] != 1:
        time.sleep(0.02)
    daemon.place("block" if is_good(part) else "bad-block")
    command = sweep_command(status[1] % 65535 + 1, part)
    plc.write(command, lose_reply=True)
    time.sleep(delay_s)
    daemon.kill()
    daemon.start()
    while not plc.write(command) or (status := plc.read())[6] == 0:
        time.sleep(0.02)
    assert status[7] == command[1], f"part {part} can read a stale result"
    return Seen.among(status)


def is_good(part: int) -> bool:
    return random.Random(part).random() < 0.6


def check_store(folder: pathlib.Path, seen: dict[int, Seen]) -> str:
    verdicts = {part: message["verdict"] for part, message in stored_inspections(folder, seen).items()}
    for part, verdict in verdicts.items():
        assert verdict == "invalid" or (verdict == "pass") == is_good(part), f"part {part} has another's verdict"
    counts = {name: list(verdicts.values()).count(name) for name in VERDICTS}
    assert counts["pass"] > 0 and counts["scrap"] + counts["rework"] > 0, f"too little was judged: {counts}"
    return f"{len(verdicts)} stored {counts}, {len(seen)} read by the PLC"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=pathlib.Path, default=PROGRAMS)
    parser.add_argument("--cycles", type=int, default=500)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    logging.disable()
    dice = random.Random(options.seed)
    parts = range(70_001, 70_001 + options.cycles)
    kills = dice.sample(parts, options.kills)
    seen: dict[int, Seen] = {}
    with tempfile.TemporaryDirectory() as name:
        port = free_port()
        daemon = Daemon(options.bin / "striad", pathlib.Path(name), CONFIG.format(port=port))
        try:
            plc = Plc(port)
            assert plc.write([START, 65535 - options.cycles // 2])
            for part in parts:
                cycle_dice = random.Random(dice.random())
                if part in kills[::3]:
                    read = kill_in_command(daemon, plc, part, cycle_dice.uniform(0, 0.002))
                else:
                    read = run_cycle(daemon, plc, part, cycle_dice.uniform(0, 0.7) if part in kills else None, cycle_dice)
                if read:
                    seen[part] = read
            assert plc.read()[1] <= options.cycles, "the sequence did not wrap"
        finally:
            daemon.kill()
        summary = check_store(pathlib.Path(name), seen)
    print(f"{options.cycles} cycles, {options.kills} kills, {options.cycles - len(seen)} PLC reboots: {summary}")
    print("No verdict is missing from the store, no sweep ran twice, and no result is tied to the wrong part.")


if __name__ == "__main__":
    main()
