"""Drive the installed Firefox by WebDriver BiDi. Playwright supports only its own build of it."""

import json
import os
import shutil
import subprocess
import time
from contextlib import closing, contextmanager

import websocket

PATIENCE_SECONDS = 120
KEYS = {"End": "\ue010", "Home": "\ue011", "Left": "\ue012", "Right": "\ue014", "Down": "\ue015"}
KEYS |= {"PageUp": "\ue00e", "PageDown": "\ue00f"}
OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0}


def find_firefox():
    chosen = os.environ.get("FIREFOX")
    names = [chosen] if chosen else ["firefox", "firefox-esr"]
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"Found no {' or '.join(names)}. Install Firefox, or set FIREFOX to its path."
    return found


@contextmanager
def launch(profile):
    """Start Firefox with a new profile in an empty folder, and yield its tab."""
    settings = [f'user_pref("{name}", {json.dumps(value)});' for name, value in OFFLINE.items()]
    (profile / "user.js").write_text("\n".join(settings))
    command = [find_firefox(), "--headless", "--no-remote", "--profile", profile]
    command += ["--remote-debugging-port=0", "about:blank"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next((line for line in process.stderr if "BiDi listening on" in line), None)
            assert line, "Firefox ended before it could be driven."
            address = f"{line.split()[-1]}/session"
            options = {"suppress_origin": True, "http_no_proxy": ["*"]}
            with closing(websocket.create_connection(address, PATIENCE_SECONDS, **options)) as link:
                yield Tab(link)
        finally:
            process.terminate()


class Tab:
    """One tab. `complaints` gathers what its pages write to the console, errors included."""

    def __init__(self, connection):
        self.connection, self.complaints = connection, []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self.context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self.connection.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (message := json.loads(self.connection.recv()))["type"] == "event":
            self.complaints.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def browse(self, command, **params):
        self._send(f"browsingContext.{command}", context=self.context, **params)

    def open(self, path, width=1280, height=720):
        self.browse("setViewport", viewport={"width": width, "height": height})
        self.browse("navigate", url=path.as_uri(), wait="complete")
        self.evaluate("document.fonts.ready")

    def evaluate(self, script):
        """The value of an expression, or of the promise that it gives."""
        expression = f"Promise.resolve({script}).then(value => JSON.stringify(value ?? null))"
        target = {"context": self.context}
        answer = self._send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def wait_for(self, script):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.evaluate(script):
            assert time.monotonic() < deadline, f"Never true: {script}"
            time.sleep(0.05)

    def press(self, *keys):
        strokes = [
            {"type": kind, "value": KEYS.get(key, key)}
            for key in keys
            for kind in ("keyDown", "keyUp")
        ]
        keyboard = {"type": "key", "id": "keyboard", "actions": strokes}
        self._send("input.performActions", context=self.context, actions=[keyboard])
