"""Asks for trials and reports their epochs, with the standard library alone."""

from __future__ import annotations

import json
import os
import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Any

state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
home = Path(os.environ.get("FTHPO_HOME") or state / "fthpo")
spec = Path(__file__).with_name("search.yaml")
search = subprocess.check_output(["fthpo", "submit", str(spec)], text=True).strip()
url = f"{(home / 'url').read_text()}/api/v1/searches/{search}"
headers = {"Authorization": f"Bearer {(home / 'token').read_text()}"}
no_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def post(path: str, **body: Any) -> Any:
    request = urllib.request.Request(f"{url}/{path}", json.dumps(body).encode(), headers)
    with no_proxy.open(request) as reply:
        return None if reply.status == 204 else json.load(reply)


while (job := post("ask")) is not None:
    if "trial" not in job:  # others hold the remaining work
        time.sleep(1)
        continue
    trial, attempt = f"trials/{job['trial']}", job["attempt"]
    for epoch in range(1, 4):
        loss = job["params"]["x"] ** 2 + 1 / epoch  # train an epoch here
        verdict = post(f"{trial}/reports", attempt=attempt, epoch=epoch, metrics={"loss": loss})
        if verdict["action"] != "continue":
            break
    post(f"{trial}/finish", attempt=attempt)
subprocess.run(["fthpo", "best", search], check=True)
