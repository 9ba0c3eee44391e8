"""Times a page in headless Chromium, through its debugging pipe."""

import itertools
import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

LAUNCH = (
    "HOME=$PWD exec chromium --headless --no-sandbox --disable-gpu --remote-debugging-pipe "
    "--user-data-dir=profile --window-size=1280,900 --no-first-run --no-proxy-server "
    "--disable-background-networking --disable-component-update --disable-dev-shm-usage "
    "--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' 3<&0 4>&1 >chromium.log 2>&1"
)
# The timer after an animation frame runs once that frame is painted.
WATCH = """shown = new Promise((resolve, reject) => {
    setTimeout(reject, 60000);
    new MutationObserver(() => document.querySelector(SELECTOR) &&
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))))
        .observe(document, {childList: true, subtree: true});
})"""


class Browser:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        self.commands, self.replies = process.stdin, process.stdout
        self.numbers = itertools.count(1)

    def receive(self) -> Any:
        text = b""
        while (byte := self.replies.read(1)) != b"\0":
            if not byte:
                raise RuntimeError("Chromium ended early. Is it installed?")
            text += byte
        return json.loads(text)

    def call(self, method: str, tab: dict[str, str], **params: object) -> Any:
        number = next(self.numbers)
        command = {"id": number, "method": method, "params": params, **tab}
        self.commands.write(json.dumps(command).encode() + b"\0")
        self.commands.flush()
        reply = next(one for one in iter(self.receive, None) if one.get("id") == number)
        if "error" in reply or "exceptionDetails" in reply["result"]:
            raise RuntimeError(f"{method} failed: {reply}")
        return reply["result"]

    def shown_ms(self, url: str, selector: str) -> float:
        """From the start of navigation in a new tab to the first paint that holds `selector`."""
        target = self.call("Target.createTarget", {}, url="about:blank")
        tab = self.call("Target.attachToTarget", {}, flatten=True, **target)
        self.call("Page.enable", tab)
        watch = WATCH.replace("SELECTOR", json.dumps(selector))
        self.call("Page.addScriptToEvaluateOnNewDocument", tab, source=watch)
        self.call("Page.navigate", tab, url=url)
        shown = self.call("Runtime.evaluate", tab, expression="shown", awaitPromise=True)
        self.call("Target.closeTarget", {}, **target)
        return float(shown["result"]["value"])


@contextmanager
def new_browser(folder: Path) -> Iterator[Browser]:
    """Chromium exits when its pipe closes."""
    pipe = subprocess.PIPE
    with subprocess.Popen(["sh", "-c", LAUNCH], cwd=folder, stdin=pipe, stdout=pipe) as process:
        yield Browser(process)
