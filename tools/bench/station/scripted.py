"""The real daemon in a folder of its own, a socket client and a PLC (pymodbus), for scripts to play with."""
import contextlib
import dataclasses
import json
import pathlib
import socket
import sqlite3
import subprocess
import sys
import time
from typing import Any

from pymodbus.client import ModbusTcpClient
from pymodbus.exceptions import ModbusException

PROGRAMS = pathlib.Path(__file__).parents[3] / "build/bin"
VERDICTS = {"pass": 1, "rework": 2, "scrap": 3, "invalid": 4}
START, SWEEP, CLEAR = 1, 3, 5
PATIENCE_S = 300

Json = Any


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Client:
    def __init__(self, path: pathlib.Path) -> None:
        self.link = socket.socket(socket.AF_UNIX)
        self.link.settimeout(PATIENCE_S)
        self.link.connect(str(path))
        self.lines = self.link.makefile("rb")

    def send(self, *calls: tuple[str, Json]) -> None:
        """As one batch, so that nothing comes between them."""
        batch = [{"jsonrpc": "2.0", "id": 1, "method": method, "params": params} for method, params in calls]
        self.link.sendall(json.dumps(batch).encode() + b"\n")

    def read(self) -> Json:
        if not (line := self.lines.readline()):
            raise ConnectionError("the daemon has gone")
        return json.loads(line)

    def close(self) -> None:
        self.lines.close()
        self.link.close()


class Daemon:
    """`config` takes the place of the demo's station.yaml."""

    def __init__(self, program: pathlib.Path, folder: pathlib.Path, config: str, env: dict[str, str] | None = None) -> None:
        self.program, self.folder, self.env = program, folder, env
        subprocess.run([program, "--demo", "--check", "--state", folder], check=True, stdout=subprocess.DEVNULL)
        (folder / "station.yaml").write_text("format: stria-station/1\nstate: .\nsocket: {path: socket}\n" + config)
        self.part = "block"
        self.start()

    def start(self) -> None:
        with open(self.folder / "log", "a") as log:
            command = [self.program, "--config", self.folder / "station.yaml"]
            self.process = subprocess.Popen(command, stderr=log, env=self.env)
        while self.process.poll() is None:
            with contextlib.suppress(OSError):
                return self.place(self.part)
            time.sleep(0.02)
        sys.exit((self.folder / "log").read_text())

    def connect(self) -> Client:
        return Client(self.folder / "socket")

    def call(self, method: str, **params: Json) -> Json:
        with contextlib.closing(self.connect()) as client:
            client.send((method, params))
            (answer,) = client.read()
        assert "result" in answer, f"{method}: {answer}"
        return answer["result"]

    def place(self, part: str) -> None:
        self.part = part
        self.call("simulate", part=part)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


@dataclasses.dataclass
class Seen:
    inspection: int
    verdict: int
    part: int

    @staticmethod
    def among(status: list[int]) -> "Seen":
        return Seen(status[4] << 16 | status[5], status[6], status[8] << 16 | status[9])


def stored_inspections(folder: pathlib.Path, seen: dict[int, Seen]) -> dict[int, Json]:
    """By part. Each must be there once, and be what the PLC read."""
    with contextlib.closing(sqlite3.connect(folder / "results.db")) as store:
        messages = [json.loads(text) for (text,) in store.execute("SELECT message FROM inspections")]
    stored = {int(message["part"]): message for message in messages}
    assert len(stored) == len(messages), "a part was swept twice"
    for part, read in seen.items():
        assert part in stored, f"part {part} is not in the store"
        kept = Seen(stored[part]["id"], VERDICTS[stored[part]["verdict"]], part)
        assert kept == read, f"part {part}: the PLC read {read}, and the store has {kept}"
    return stored


def sweep_command(sequence: int, part: int) -> list[int]:
    return [SWEEP, sequence, 1, 0, part >> 16, part & 0xFFFF]


class Plc:
    def __init__(self, port: int) -> None:
        self.client = ModbusTcpClient("127.0.0.1", port, timeout=PATIENCE_S, retries=0)

    def ask(self, function: str, *arguments: Any) -> Any:
        """The reply, or None if the connection broke."""
        with contextlib.suppress(ModbusException, OSError):
            reply = getattr(self.client, function)(*arguments, slave=255)
            if not reply.isError():
                return reply
        self.client.close()
        return None

    def write(self, words: list[int], lose_reply: bool = False) -> bool:
        if lose_reply and self.client.connect():
            data = b"".join(word.to_bytes(2, "big") for word in words)
            with contextlib.suppress(OSError):
                self.client.socket.send(bytes([0, 0, 0, 0, 0, 7 + len(data), 255, 16, 0, 0, 0, len(words), len(data)]) + data)
            self.client.close()
            return False
        return self.ask("write_registers", 0, words) is not None

    def read(self) -> list[int]:
        """Registers 100 to 115."""
        for _ in range(100):
            if reply := self.ask("read_holding_registers", 100, 16):
                return reply.registers
        sys.exit("the station does not answer")
