import os
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

import pytest

from kinfolk.frontends.operation import find_operation
from kinfolk.frontends.web import loopback, page
from kinfolk.frontends.web.uploads import MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES
from tests.support.page import fetch, form, serving
from tests.support.processes import peak_mb
from tests.support.servers import wait_for

STATIC = Path(page.__file__).with_name("static")
EVERY_KIND = [
    ("GET", ""),
    ("GET", "main.js"),
    ("GET", "samples/1"),
    ("POST", "api/people.everyone"),
    ("GET", "upload"),
]


@pytest.mark.parametrize(("method", "path"), EVERY_KIND)
def test_every_request_needs_the_token(ui, method, path):
    _, url = ui
    root = url.rsplit("/", 2)[0]
    assert fetch(url + path, method).status == 200
    for wrong in (f"{root}/", f"{url[:-2]}/", f"{url[:-1]}x/", f"{root}/%C3%A9/"):
        refused = fetch(wrong + path, method)
        assert (refused.status, b"kinfolk ui" in refused.body) == (403, True)


@pytest.mark.parametrize(("method", "path"), EVERY_KIND)
def test_nothing_is_cached_framed_or_fetched_from_elsewhere(ui, method, path):
    headers = fetch(ui[1] + path, method).headers
    assert (headers["Cache-Control"], headers["Set-Cookie"]) == ("no-store", None)
    assert headers["Referrer-Policy"] == "no-referrer"
    rules = dict(rule.split(" ", 1) for rule in headers["Content-Security-Policy"].split("; "))
    assert rules["default-src"] == rules["frame-ancestors"] == "'none'"
    assert set(rules.values()) <= {"'none'", "'self'", "'script'", "blob:"}


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("localhost:9999", "http://localhost:9999", 200),
        ("[::1]:9999", "http://[::1]:9999", 200),
        ("localhost:9999", "http://localhost:3000", 403),
        ("localhost:9999", "null", 403),
        ("example.test", "http://example.test", 403),
        ("localhost.example.test", "http://localhost.example.test", 403),
    ],
)
def test_a_tunnel_may_ask_but_no_other_site(served, host, origin, status):
    url = served[1] + "api/people.everyone"
    assert fetch(url, "POST", Host=host, Origin=origin).status == status


def test_it_listens_on_loopback_alone(served):
    port = f":{urlsplit(served[1]).port:04X}"
    tables = (path.read_text() for path in Path("/proc/net").glob("tcp*"))
    rows = [line.split() for table in tables for line in table.splitlines()]
    assert [r[1] for r in rows if r[1].endswith(port) and r[3] == "0A"] == [f"0100007F{port}"]


def test_only_what_the_page_uses_is_offered(served):
    scripts = "".join(path.read_text() for path in STATIC.rglob("*.js"))
    assert [name for name in page.OFFERED if f'"{name}"' not in scripts] == []
    assert all(not find_operation(name).streams for name in page.OFFERED)
    assert fetch(served[1] + "api/backup.backup", "POST").status == 404
    assert fetch(served[1] + "../server.py").status == 404


@pytest.mark.parametrize("body", ["{", "[]", '{"files": 1}', '{"name": 1}', '{"other": 1}'])
def test_bad_arguments_get_a_message(served, body):
    assert fetch(served[1] + "api/people.samples", "POST", body).status == 400


def test_a_missing_sample_is_not_found(ui):
    statuses = [fetch(ui[1] + path).status for path in ("samples/999", "snippets/a/1", "samples/x")]
    assert statuses == [404, 404, 400]


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(served):
    url = served[1] + "upload?name=Eli"
    refused = fetch(url, **form() | {"body": b""}, Content_Length=MAX_UPLOAD_BYTES + 1)
    assert (refused.status, b"100 MB" in refused.body) == (413, True)
    assert fetch(url, **form(*[b"x"] * (MAX_UPLOAD_FILES + 1))).status == 413
    assert fetch(url, **form() | {"body": b"--edge\r\nContent-Dis"}).status == 400


@pytest.mark.slow
def test_many_full_uploads_take_turns(ui):
    kinfolk, url = ui
    full = form(bytes(MAX_UPLOAD_BYTES - 1000))
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda _: fetch(f"{url}upload?name=Eli", **full), range(12)))
    assert all(a.status == 200 or b"busy with other files" in a.body for a in answers)
    print(f"The peak of the page's server: {peak_mb(kinfolk.ui):.0f} MB")
    assert peak_mb(kinfolk.ui) < 1000


def test_the_page_gets_no_advice_that_is_for_a_terminal(served):
    refused = fetch(served[1] + "api/review.dismiss", "POST", '{"id": "abc123"}')
    assert refused.body == b"That person is not waiting for a name any more."


def test_the_ticket_opens_the_page_once_and_only_for_this_account():
    with serving(call=None) as address:
        with mock.patch.object(os, "geteuid", return_value=os.geteuid() + 1):
            assert fetch(address.launch_url).status == 403
        assert fetch(f"{address.launch_url}/main.js").status == 403
        assert fetch(address.launch_url).headers["Location"] == urlsplit(address.url).path
        assert fetch(address.launch_url).status == 403


def test_the_browser_is_not_given_the_token(kinfolk, tmp_path):
    given = tmp_path / "given"
    kinfolk.env["BROWSER"] = f"sh -c 'echo $0 > {given}' %s"
    with kinfolk.spawn("ui", "--port", 0, stdout=subprocess.PIPE) as process:
        try:
            url = process.stdout.readline().strip()
            opened = wait_for(lambda: given.exists() and given.read_text().strip(), "a browser")
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", url)
            assert urlsplit(url).path.strip("/") not in opened
            assert url.endswith(fetch(opened).headers["Location"])
        finally:
            process.terminate()


@pytest.mark.slow
def test_a_port_in_use_is_named_and_the_default_gives_way(kinfolk):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with kinfolk.spawn("ui", "--port", port, stderr=subprocess.PIPE) as process:
            assert f"Port {port} is in use" in process.stderr.read()
        with mock.patch.object(loopback, "DEFAULT_PORT", port), serving(None, None) as address:
            assert address.port != port
