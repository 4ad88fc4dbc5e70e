#!/usr/bin/env python3
"""Run `vpalint fetch` with the real curl, git and helm against servers on loopback.

  ci/fetch_end_to_end.py VPALINT [TEST...]

It starts a web server, which holds a chart repository, files and git repositories, and an OCI
registry. Both use a certificate that is made for the run. No other host is contacted. Needs helm,
git, curl, openssl, strace, unshare, and Debian's docker-registry.
"""

import contextlib
import hashlib
import http.server
import io
import json
import os
import re
import signal
import socket
import ssl
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
import traceback
from base64 import b64encode
from collections.abc import Callable, Iterator
from pathlib import Path

HOST = "127.0.0.1"
HPA = """apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: MINIMUM
  maxReplicas: 5
"""
INVALID_HPA = HPA.replace("MINIMUM", "9")
LOGIN = "Basic " + b64encode(b"ada:hunter2").decode()

Finished = subprocess.CompletedProcess[str]


def chart_files(version: str) -> dict[str, bytes]:
    return {
        "web/Chart.yaml": f"apiVersion: v2\nname: web\nversion: {version}\n".encode(),
        "web/values.yaml": b"minimum: 1\n",
        "web/templates/hpa.yaml": HPA.replace("MINIMUM", "{{ .Values.minimum }}").encode(),
    }


def packed(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def application(source: str) -> str:
    """Gives an Application whose line 7 sets a minimum above the chart's maximum."""
    return f"""apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: web}}
spec:
  destination: {{namespace: shop}}
  source: {{{source},
    helm: {{valuesObject: {{minimum: 9}}}}}}
"""


class Handler(http.server.BaseHTTPRequestHandler):
    """Serves `files`. The first step of a path may ask for git, a login, or some misbehaviour."""

    files: dict[str, bytes] = {}
    git_root = Path()

    def log_message(self, *_: object) -> None:
        pass

    def reply(self, status: int, body: bytes = b"", headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        _, first, rest = self.path.split("/", 2)
        if first == "git":
            self.serve_git(rest)
        elif first == "moved":
            self.reply(301, headers={"Location": f"/{rest}"})
        elif first == "renamed":
            port = self.headers["Host"].split(":")[1]
            self.reply(302, headers={"Location": f"https://localhost:{port}/{rest}"})
        elif first == "private" and self.headers["Authorization"] != LOGIN:
            self.reply(401, headers={"WWW-Authenticate": "Basic"})
        elif first in ("stalled", "v2"):
            self.rfile.read(1)
        elif first == "endless":
            self.send_response(200)
            self.end_headers()
            with contextlib.suppress(OSError):
                while True:
                    self.wfile.write(b"#" * (1 << 20))
        elif self.path in self.files:
            self.reply(200, self.files[self.path])
        else:
            self.reply(404)

    do_POST = do_HEAD = do_GET

    def serve_git(self, rest: str) -> None:
        path, _, query = rest.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.git_root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH_INFO": f"/{path}",
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        output = subprocess.run(["git", "http-backend"], input=request, env=variables, capture_output=True).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.reply(int(headers.pop("Status", "200").split()[0]), body, headers)


class World:
    """The servers, and an environment that shares nothing with the user's."""

    def __init__(self, vpalint: Path, top: Path, stack: contextlib.ExitStack) -> None:
        self.vpalint = vpalint
        self.top = top
        self.certificate = top / "certificate.pem"
        self.key = top / "key.pem"
        self.variables = {"PATH": os.environ["PATH"], "HOME": str(top / "home"), "GIT_CONFIG_NOSYSTEM": "1"}
        for name in ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"):
            self.variables[name] = str(self.certificate)
        request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext"
        names = f"subjectAltName=IP:{HOST},DNS:localhost"
        self.call(*request.split(), names, "-keyout", self.key, "-out", self.certificate)
        self.web = self.start_web_server(stack)
        self.registry = self.start_registry(stack, "secure")
        self.plain_registry = self.start_registry(stack, "plain")
        self.repository = top
        self.cache = top

    def call(self, *command: str | Path) -> str:
        done = subprocess.run(command, env=self.variables, capture_output=True, text=True)
        assert done.returncode == 0, done
        return done.stdout + done.stderr

    def start_web_server(self, stack: contextlib.ExitStack) -> str:
        Handler.git_root = self.top / "git"
        server = http.server.ThreadingHTTPServer((HOST, 0), Handler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, self.key)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        return f"https://{HOST}:{server.server_port}"

    def start_registry(self, stack: contextlib.ExitStack, name: str) -> str:
        with socket.create_server((HOST, 0)) as probe:
            port = probe.getsockname()[1]
        tls = {"tls": {"certificate": str(self.certificate), "key": str(self.key)}} if name == "secure" else {}
        storage = {"filesystem": {"rootdirectory": str(self.top / name)}}
        config = self.top / f"{name}.json"
        config.write_text(json.dumps({"version": "0.1", "storage": storage, "http": {"addr": f"{HOST}:{port}", **tls}}))
        log = self.top / f"{name}.log"
        output = stack.enter_context(log.open("w"))
        registry = subprocess.Popen(["docker-registry", "serve", config], stdout=output, stderr=output)
        stack.callback(registry.wait)
        stack.callback(registry.kill)
        while "listening on" not in log.read_text():
            assert registry.poll() is None, log.read_text()
            time.sleep(0.05)
        return f"{HOST}:{port}"

    def publish(self, folder: str, archive: bytes, digest: str | None = None) -> str:
        """Serves a chart repository that has web 1.0.0, and gives an Application of that chart."""
        entry = {"version": "1.0.0", "urls": ["web.tgz"], "digest": digest or hashlib.sha256(archive).hexdigest()}
        entry |= {"name": "web", "apiVersion": "v2"}
        Handler.files[f"/{folder}/index.yaml"] = json.dumps({"apiVersion": "v1", "entries": {"web": [entry]}}).encode()
        Handler.files[f"/{folder}/web.tgz"] = archive
        return self.application_of(folder)

    def application_of(self, folder: str) -> str:
        return application(f"repoURL: '{self.web}/{folder}', chart: web, targetRevision: 1.0.0")

    def push_chart(self, registry: str, version: str, *options: str) -> str:
        """Pushes the chart with helm, and gives the digest of its manifest."""
        archive = self.top / f"web-{version}.tgz"
        archive.write_bytes(packed(chart_files(version)))
        return str(re.findall(r"sha256:\w+", self.call("helm", "push", archive, f"oci://{registry}/c", *options))[0])

    def commit(self, name: str, files: dict[str, bytes]) -> str:
        folder = Handler.git_root / name
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        for command in ("init --initial-branch=main", "add .", "commit --message=change", "tag --force v1"):
            self.call("git", "-C", folder, "-c", "user.name=a", "-c", "user.email=a@example.com", *command.split())
        return self.call("git", "-C", folder, "rev-parse", "HEAD").strip()

    def start_over(self, files: dict[str, str]) -> None:
        """Makes a new repository with an empty cache."""
        self.repository = Path(tempfile.mkdtemp(dir=self.top))
        self.cache = Path(tempfile.mkdtemp(dir=self.top))
        (self.repository / ".git").mkdir()
        for name, text in files.items():
            (self.repository / name).write_text(text)

    def start(self, *arguments: str, before: tuple[str, ...] = ()) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [*before, self.vpalint, *arguments],
            cwd=self.repository,
            env=self.variables | {"VPALINT_CACHE_DIR": str(self.cache)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments: str, before: tuple[str, ...] = ()) -> Finished:
        process = self.start(*arguments, before=before)
        output, complaint = process.communicate(timeout=120)
        return Finished(arguments, process.returncode, output, complaint)

    def expect_finding(self, place: str, *options: str) -> None:
        """Fetches, and expects the check to find the wrong minimum and to leave nothing unchecked."""
        fetched = self.run("fetch", "--allow-host", HOST, *options)
        assert fetched.returncode == 0, fetched
        self.expect_report(place)

    def expect_report(self, place: str, *options: str) -> None:
        report = json.loads(self.run("--output", "json", *options, ".").stdout)
        found = [f"{finding['rule']}@{finding['file']}:{finding['line']}" for finding in report["findings"]]
        assert found == [f"hpa-invalid@{place}"] and report["summary"]["not_checked"] == 0, report

    def expect_failure(self, complaint: str, *options: str, before: tuple[str, ...] = ()) -> None:
        """Expects the fetch to fail, and to leave neither an entry nor unfinished work."""
        failed = self.run("fetch", "--allow-host", HOST, *options, before=before)
        assert failed.returncode == 2 and re.search(complaint, failed.stderr), failed
        assert not list(self.cache.glob("*/*/*")), list(self.cache.glob("*/*/*"))


def kustomization(url: str) -> dict[str, str]:
    return {"kustomization.yaml": f"resources:\n  - {url}\n"}


def test_helm_repository(world: World) -> None:
    world.start_over({"app.yaml": world.publish("charts", packed(chart_files("1.0.0")))})
    world.expect_finding("app.yaml:7")
    world.expect_report("app.yaml:3", "--helm")


def test_login_that_helm_has_stored(world: World) -> None:
    world.start_over({"app.yaml": world.publish("private", packed(chart_files("1.0.0")))})
    world.expect_failure("status 401")
    world.call("helm", "repo", "add", "own", f"{world.web}/private", "--username=ada", "--password=hunter2")
    world.expect_finding("app.yaml:7")


def test_dependency_and_helm_charts(world: World) -> None:
    world.publish("charts", packed(chart_files("1.0.0")))
    dependency = f"{{name: web, version: 1.x, repository: '{world.web}/charts'}}"
    manifest = f"apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies: [{dependency}]\n"
    world.start_over({"Chart.yaml": manifest, "values.yaml": "web: {minimum: 9}\n"})
    world.expect_finding("values.yaml:1")
    assert world.run("--helm", ".").returncode == 1
    Handler.files["/files/values.yaml"] = b"minimum: 9\n"
    entry = f"{{name: web, repo: '{world.web}/charts', valuesFile: '{world.web}/files/values.yaml'}}"
    world.start_over({"kustomization.yaml": f"helmCharts: [{entry}]\n"})
    world.expect_finding("kustomization.yaml:1")


def test_registry(world: World) -> None:
    digest = world.push_chart(world.registry, "1.0.0")
    world.push_chart(world.registry, "1.2.0")
    for revision, version in (("1.0.0", "1.0.0"), ("1.x", "1.2.0"), (digest, "1.0.0")):
        source = f"repoURL: 'oci://{world.registry}/c/web', path: ., targetRevision: '{revision}'"
        world.start_over({"app.yaml": application(source)})
        world.expect_finding("app.yaml:7")
        assert f"web@{version}" in world.run(".").stdout
    for revision in ("7.0.0", "sha256:" + "0" * 64):
        source = f"repoURL: 'oci://{world.registry}/c/web', path: ., targetRevision: '{revision}'"
        world.start_over({"app.yaml": application(source)})
        world.expect_failure("not found")


def test_registry_without_tls(world: World) -> None:
    world.push_chart(world.plain_registry, "1.0.0", "--plain-http")
    world.start_over(
        {"app.yaml": application(f"repoURL: '{world.plain_registry}/c', chart: web, targetRevision: 1.0.0")}
    )
    world.expect_finding("app.yaml:7")


def test_git(world: World) -> None:
    base = {"base/kustomization.yaml": b"resources: [hpa.yaml]\n", "base/hpa.yaml": INVALID_HPA.encode()}
    commit = world.commit("shop.git", chart_files("1.0.0") | base)
    for revision in ("main", "v1", commit, commit[:9]):
        source = f"repoURL: '{world.web}/git/shop.git', path: web, targetRevision: '{revision}'"
        world.start_over({"app.yaml": application(source)})
        world.expect_finding("app.yaml:7")
    for folder in ("git", "moved/git"):
        world.start_over(kustomization(f"{world.web}/{folder}/shop.git//base?ref=v1"))
        world.expect_finding("kustomization.yaml:2")
    world.start_over(kustomization(f"{world.web}/renamed/git/shop.git//base"))
    world.expect_failure("redirects to .*--allow-host localhost")
    world.start_over(kustomization(f"{world.web}/private/shop.git//base"))
    world.expect_failure("terminal prompts disabled|unable to read askpass")


def test_schema(world: World) -> None:
    schema = {"type": "object", "additionalProperties": True, "properties": {"size": {"type": "integer"}}}
    Handler.files["/schemas/widget.json"] = json.dumps(schema).encode()
    widget = "apiVersion: shop.example/v1\nkind: Widget\nmetadata: {name: one}\nsize: big\n"
    world.start_over({"widget.yaml": widget, "hpa.yaml": HPA.replace("MINIMUM", "1")})
    location = ("--schema-location", world.web + "/schemas/{{ .ResourceKind }}.json")
    assert world.run(*location, ".").returncode == 2
    assert world.run("fetch", "--allow-host", HOST, *location).returncode == 0
    checked = world.run(*location, "--output", "text", ".")
    assert checked.returncode == 1 and checked.stdout.startswith("widget.yaml:4:"), checked


def test_redirect(world: World) -> None:
    Handler.files["/files/hpa.yaml"] = INVALID_HPA.encode()
    world.start_over(kustomization(f"{world.web}/moved/renamed/files/hpa.yaml"))
    world.expect_failure("redirects to .*--allow-host localhost")
    world.expect_failure("no --only-host names localhost", "--allow-host", "localhost", "--only-host", HOST)
    world.expect_finding("kustomization.yaml:2", "--allow-host", "localhost")


def test_not_found(world: World) -> None:
    world.start_over({"app.yaml": world.application_of("nowhere")})
    world.expect_failure("app.yaml:6:.* status 404")


def test_wrong_digest(world: World) -> None:
    world.start_over({"app.yaml": world.publish("tampered", packed(chart_files("1.0.0")), "0" * 64)})
    world.expect_failure("digest")


def test_archive_that_reaches_outside(world: World) -> None:
    for name in ("web/../../../../../../escaped", str(world.top / "escaped")):
        world.start_over({"app.yaml": world.publish("escaping", packed(chart_files("1.0.0") | {name: b"x"}))})
        world.expect_failure("leaves the archive")
    assert not list(world.top.rglob("escaped"))


def test_stalled_reply(world: World) -> None:
    registry = world.web.removeprefix("https://")
    stalled = [
        {"app.yaml": world.application_of("stalled")},
        {"app.yaml": application(f"repoURL: '{registry}/c', chart: web, targetRevision: 1.0.0")},
        kustomization(f"{world.web}/stalled/shop.git//base"),
    ]
    for files in stalled:
        world.start_over(files)
        world.expect_failure("took more than 2 s|too slow", "--timeout", "2")


def test_endless_reply(world: World) -> None:
    world.start_over({"app.yaml": world.application_of("endless")})
    world.expect_failure("larger than 128 MiB")


def test_full_disk(world: World) -> None:
    world.start_over({"app.yaml": world.publish("large", packed(chart_files("1.0.0") | {"web/z": bytes(1 << 20)}))})
    # The small disk exists only in a namespace of its own, so its leftovers are listed in there.
    script = f'mount -t tmpfs -o size=256k none {world.cache} && "$@"; find {world.cache} -mindepth 3'
    before = ("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh")
    failed = world.run("fetch", "--allow-host", HOST, before=before)
    assert "No space left" in failed.stderr and failed.stdout == "0 fetched, 0 cached, 1 failed.\n", failed


def test_killed_run(world: World) -> None:
    many = {f"web/files/{number}": b"x" for number in range(5000)}
    world.start_over({"app.yaml": world.publish("many", packed(chart_files("1.0.0") | many))})
    process = world.start("fetch", "--allow-host", HOST)
    while not any(world.cache.glob("*/staging/*/entry/*/files")):
        assert process.poll() is None, process.communicate()
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert json.loads(world.run("--output", "json", ".").stdout)["summary"]["not_checked"] == 1
    world.expect_finding("app.yaml:7")


def test_several_at_once(world: World) -> None:
    many = {f"web/files/{number}": b"x" for number in range(1000)}
    world.start_over({"app.yaml": world.publish("many", packed(chart_files("1.0.0") | many))})
    for process in [world.start("fetch", "--allow-host", HOST) for _ in range(4)]:
        output = process.communicate()
        assert process.returncode == 0, output
    assert len(list(world.cache.glob("*/contents/*/*/files/*"))) == len(many)
    world.expect_report("app.yaml:7")


def test_a_check_opens_no_socket(world: World) -> None:
    world.start_over({"app.yaml": world.publish("charts", packed(chart_files("1.0.0")))})
    trace = world.top / "trace"
    before = ("strace", "--follow-forks", "--trace=socket,connect", f"--output={trace}")
    for status in (0, 1):
        assert world.run(".", before=before).returncode == status
        assert not re.search("socket|connect", trace.read_text()), trace.read_text()
        # The same trace does show the connections of a fetch.
        world.run("fetch", "--allow-host", HOST, before=before)
        assert status == 1 or "connect(" in trace.read_text()


def tests(names: list[str]) -> Iterator[tuple[str, Callable[[World], None]]]:
    for name, test in globals().items():
        if name.startswith("test_") and (not names or name in names):
            yield name, test


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    failures = 0
    with tempfile.TemporaryDirectory() as top, contextlib.ExitStack() as stack:
        world = World(Path(sys.argv[1]).resolve(), Path(top).resolve(), stack)
        for name, test in tests(sys.argv[2:]):
            try:
                test(world)
                print(f"ok      {name}", flush=True)
            except AssertionError:
                failures += 1
                print(f"FAILED  {name}\n{traceback.format_exc()}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
