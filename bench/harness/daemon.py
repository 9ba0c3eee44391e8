"""A daemon with a home of its own, driven through the command and the API."""

import json
import os
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.setting import Setting, output_of

UNPROXIED = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Daemon:
    build: Path
    home: Path

    @property
    def url(self) -> str:
        return (self.home / "url").read_text().strip()

    @property
    def token(self) -> str:
        return (self.home / "token").read_text().strip()

    def command(self, *words: object) -> str:
        """The first one starts the daemon, which is shown no GPU."""
        inherited = {key: value for key, value in os.environ.items() if "FTHPO_" not in key}
        environment = inherited | {"FTHPO_HOME": str(self.home), "CUDA_VISIBLE_DEVICES": ""}
        return output_of(self.build / "fthpo", *words, env=environment)

    def submit(self, spec: dict[str, Any]) -> str:
        file = self.home.parent / "bench.json"
        file.write_text(json.dumps(spec))
        return self.command("submit", file).split()[-1]

    def complete(self, spec: dict[str, Any]) -> Any:
        name = self.submit(spec)
        return json.loads(self.command("wait", name, "--json"))

    def read(self, path: str) -> bytes:
        headers = {"Authorization": f"Bearer {self.token}"}
        request = urllib.request.Request(f"{self.url}/api/v1/{path}", headers=headers)
        with UNPROXIED.open(request) as reply:
            return bytes(reply.read())

    def get(self, path: str) -> Any:
        return json.loads(self.read(path))

    def stop(self) -> None:
        """Trials outlive a daemon, so they are ended first."""
        for search in self.get("searches")["searches"]:
            if search["state"] in ("preparing", "running") and search["kind"] != "external":
                self.command("cancel", search["name"])
        self.command("shutdown")


@contextmanager
def new_daemon(setting: Setting, name: str = "home") -> Iterator[Daemon]:
    daemon = Daemon(setting.build, setting.folder / name)
    try:
        yield daemon
    finally:
        if (daemon.home / "url").exists():
            daemon.stop()
