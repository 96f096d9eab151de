"""A stock Firefox over WebDriver BiDi, with the few calls of a Playwright page that tests need.

Playwright itself drives only its own build, or versions newer than Debian's.
"""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from harness.serving import wait_until

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PATIENCE_S = 60
PREFERENCES = {
    "media.autoplay.default": 0,
    "media.navigator.permission.disabled": True,
    "media.navigator.streams.fake": True,  # a test pattern; it cannot be given a clip
    "network.dns.disabled": True,  # so it reaches only the addresses that tests give it
    "network.proxy.type": 0,
}


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids = socket, count()
        self.call("session.new", capabilities={})

    def call(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        answer = json.loads(self._socket.recv(PATIENCE_S))
        assert answer["type"] == "success", answer
        return answer["result"]

    @contextmanager
    def new_page(self):
        tab = self.call("browsingContext.create", type="tab")["context"]
        try:
            yield Page(self.call, tab)
        finally:
            self.call("browsingContext.close", context=tab)


class Page:
    def __init__(self, call, tab):
        self._call, self._tab = call, tab

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def add_init_script(self, script):
        function = f"() => {{ {script} }}"
        self._call("script.addPreloadScript", functionDeclaration=function, contexts=[self._tab])

    def evaluate(self, expression, argument=None):
        """A function is called with the argument. The value comes back as JSON."""
        value = f"(it => it instanceof Function ? it({json.dumps(argument)}) : it)(({expression}))"
        text = self._run(f"(async () => JSON.stringify(await {value}) ?? 'null')()")
        return json.loads(text["value"])

    def wait_for_function(self, expression):
        wait_until(lambda: self.evaluate(f"Boolean({expression})"), PATIENCE_S)

    def set_input_files(self, selector, path):
        element = {"sharedId": self._run(f"document.querySelector({selector!r})")["sharedId"]}
        self._call("input.setFiles", context=self._tab, element=element, files=[str(path)])

    def _run(self, expression):
        target = {"context": self._tab}
        ran = self._call("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert ran["type"] == "success", ran["exceptionDetails"]["text"]
        return ran["result"]


@contextmanager
def firefox(profile):
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    log = profile / "firefox.log"
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        address = wait_until(lambda: re.search(r"listening on (ws://\S+)\n", log.read_text()))[1]
        with connect(f"{address}/session", proxy=None, max_size=None) as socket:
            yield Firefox(socket)
    finally:
        process.terminate()
        process.wait(60)
