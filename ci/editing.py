"""An editor's requests for the benchmark. Each scenario checks its answers, and gives the milliseconds of each."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import workloads

ROUNDS = 40
APP = "team-0/app-1"


class Editor(subprocess.Popen[bytes]):
    """`vpalint lsp`, which ends when its input is closed."""

    def __init__(self, vpalint: str) -> None:
        super().__init__([vpalint, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.diagnostics: dict[str, list[Any]] = {}
        self.ask("initialize", {"capabilities": {}})

    def send(self, method: str, params: dict[str, Any], **more: int) -> None:
        assert self.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.stdin.flush()

    def ask(self, method: str, params: dict[str, Any]) -> Any:
        assert self.stdout
        self.send(method, params, id=1)
        while "id" not in (message := json.loads(self.stdout.read(int(self.stdout.readline().split(b":")[1]) + 2))):
            self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
        return message.get("result")

    def write(self, path: Path, text: str) -> None:
        """Returns when the diagnostics have come, since an answer follows those of all that went before."""
        document = {"uri": path.as_uri(), "languageId": "yaml", "version": 0}
        if path.as_uri() in self.diagnostics:
            self.send("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
        else:
            self.send("textDocument/didOpen", {"textDocument": document | {"text": text}})
        self.ask("unknown", {})

    def close(self, path: Path) -> None:
        self.send("textDocument/didClose", {"textDocument": {"uri": path.as_uri()}})
        self.ask("unknown", {})
        self.diagnostics.clear()


Scenario = Callable[[Editor, Path], Iterator[float]]


def add_chart(root: Path) -> None:
    name, mode = "{{ .Release.Name }}", "{{ .Values.mode | quote }}"
    workloads.write(root / "chart", {"Chart.yaml": "name: web\nversion: 1.0.0\n", "values.yaml": "mode: Initial\n"})
    templates = {"deployment.yaml": workloads.DEPLOYMENT, "vpa.yaml": workloads.VPA}
    workloads.write(
        root / "chart/templates", {it: workloads.fill(templates[it], name, "web", mode) for it in templates}
    )


def findings(edited: str, old: str, new: str, shown_in: str) -> Scenario:
    """From an edit to its diagnostics. Every other edit makes one finding."""

    def run(editor: Editor, root: Path) -> Iterator[float]:
        saved = (root / edited).read_text()
        editor.write(root / edited, saved)
        for count in [1, 0] * (ROUNDS // 2):
            start = time.perf_counter()
            editor.write(root / edited, saved.replace(old, new) if count else saved)
            yield (time.perf_counter() - start) * 1e3
            if len(editor.diagnostics[(root / shown_in).as_uri()]) != count:
                sys.exit(f"the edit of {edited} gave {shown_in} the wrong diagnostics")
        editor.close(root / edited)

    return run


def request(method: str, file: str, before: str, wanted: str) -> Scenario:
    """From a request at the end of `before` to its answer. An edit comes first, so that no answer is cached."""

    def run(editor: Editor, root: Path) -> Iterator[float]:
        saved = (root / file).read_text()
        lines = saved[: saved.index(before) + len(before)].split("\n")
        position = {"line": len(lines) - 1, "character": len(lines[-1])}
        place = {"textDocument": {"uri": (root / file).as_uri()}, "position": position}
        for index in range(ROUNDS):
            # The open bracket keeps the document from parsing.
            editor.write(root / file, f"{saved}  typed: [{index}")
            start = time.perf_counter()
            answer = editor.ask(f"textDocument/{method}", place)
            yield (time.perf_counter() - start) * 1e3
            if wanted not in json.dumps(answer):
                sys.exit(f"{method} in {file} did not give {wanted}")
        editor.close(root / file)

    return run


SCENARIOS = {
    "findings after an edit": findings(f"{APP}/hpa.yaml", "name: cpu", "name: memory", f"{APP}/vpa.yaml"),
    "findings in a values file": findings("chart/values.yaml", "Initial", "Auto", "chart/values.yaml"),
    "completion of a key": request("completion", f"{APP}/vpa.yaml", "updateM", "minReplicas"),
    "completion of a target": request("completion", f"{APP}/vpa.yaml", "    name: ", "app-24"),
    "completion of a container": request("completion", f"{APP}/vpa.yaml", "containerName: ", '"app"'),
    "hover on a workload": request("hover", f"{APP}/deployment.yaml", "name: ", "2 to 10 replicas"),
    "definition": request("definition", f"{APP}/hpa.yaml", "    name: ", "app-1/deployment.yaml"),
    "references": request("references", f"{APP}/deployment.yaml", "name: ", "app-1/vpa.yaml"),
}
