"""`editcl serve` over real sockets on loopback. A fake editor stands in, except where the model is the point."""

import asyncio
import contextlib
import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest
from fastapi import HTTPException

from editcl_hf import DEFAULT_MODEL, EditCLConfig
from editcl_hf.cli.serve import limits as bounds
from editcl_hf.cli.serve.app import build_app
from editcl_hf.cli.serve.arguments import read_token
from editcl_hf.cli.serve.batching import BATCH_CHARACTERS, Batcher
from editcl_hf.cli.serve.checking import Order
from editcl_hf.cli.serve.limits import Limits
from editcl_hf.cli.serve.listening import allowed_hosts, listen
from editcl_hf.cli.serve.running import build_server
from editcl_hf.cli.serve.schema import Options, Result
from editcl_hf.search.requests import OPTIONS
from training.benchmarks import benchmark_serving

MODES = ["compress", "headline", "simplify"]
CONFIG = EditCLConfig(control_tokens=[*(f"mode={mode}" for mode in MODES), "tone=plain"], graded_modes=["simplify"])
JSON = {"Content-Type": "application/json"}
PATIENCE = 120  # seconds. Only a test that fails waits so long.


class Shouter:
    """Puts texts in capitals, and keeps its calls. A call with the text "hold" waits for `release`."""

    def __init__(self):
        self.calls, self.held, self.release = [], threading.Event(), threading.Event()

    def __call__(self, items, **options):
        self.calls.append((items, options))
        texts = [item["text"] for item in items]
        if "hold" in texts:
            self.held.set()
            assert self.release.wait(PATIENCE)
        if "refuse" in texts:
            raise ValueError(f"input {texts.index('refuse')} is too long")
        if "crash" in texts:
            raise RuntimeError("/a/private/path")
        return [{"edited_text": text.upper()} for text in texts]

    def texts(self):
        return [[item["text"] for item in items] for items, _ in self.calls]


class Client:
    def __init__(self, port):
        self.port = port

    def connect(self):
        return contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE))

    def ask(self, method, path, body=None, headers=JSON):
        with self.connect() as connection:
            connection.request(method, path, body, headers)
            return read_answer(connection.getresponse())

    def post(self, body, **headers):
        body = json.dumps(body).encode() if isinstance(body, dict | list) else body
        return self.ask("POST", "/edit", body, JSON | {name.replace("_", "-"): v for name, v in headers.items()})

    def send(self, data):
        raw = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        raw.sendall(data)
        return raw

    def begin(self, body, length=None):
        """A request whose answer is not read yet."""
        head = "POST /edit HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        return self.send(f"{head}Content-Length: {length or len(body)}\r\n\r\n{body}".encode())

    def wait_for_queue(self, count):
        wait_until(lambda: self.ask("GET", "/health").body["queued"] == count)


def read_answer(response):
    if isinstance(response, socket.socket):
        with response as raw:
            response = http.client.HTTPResponse(raw)
            response.begin()
    body = response.read().decode()
    is_json = response.headers["Content-Type"] == "application/json"
    return SimpleNamespace(status=response.status, headers=response.headers, body=json.loads(body) if is_json else body)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextlib.contextmanager
def serving(editor=None, config=CONFIG, token=None, options=None, **limits):
    editor, limits = editor or Shouter(), Limits(**{"seconds": 2 * PATIENCE} | limits)
    with listen("127.0.0.1", 0) as listener:
        app = build_app(editor, config, options or {}, limits, token, allowed_hosts(listener, [], ["edit.example"]))
        client = Client(listener.getsockname()[1])
        client.editor, client.server = editor, build_server(app, limits)
        thread = threading.Thread(target=client.server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield client
        finally:
            if isinstance(editor, Shouter):
                editor.release.set()
            client.server.should_exit = True
            thread.join(PATIENCE)
    assert not thread.is_alive()


@pytest.fixture(scope="module")
def running():
    with serving(options={"batch_size": 4}) as client:
        yield client


@pytest.fixture
def client(running):
    running.editor.calls.clear()
    running.editor.held.clear()
    running.editor.release.clear()
    yield running
    running.editor.release.set()
    running.wait_for_queue(0)


def behind_a_held_call(client, bodies):
    """The answers to requests that were all queued, in this order, while the editor was busy."""
    first = client.begin('{"text": "hold"}')
    assert client.editor.held.wait(PATIENCE)
    waiting = []
    for body in bodies:
        waiting.append(client.begin(json.dumps(body)))
        client.wait_for_queue(1 + len(waiting))
    client.editor.release.set()
    assert read_answer(first).body == {"edited_text": "HOLD"}
    return list(map(read_answer, waiting))


def test_a_text_gives_a_dict_and_a_list_a_list(client):
    assert client.post({"text": "é 😀\0"}).body == {"edited_text": "É 😀\0"}
    assert client.post({"text": ["a", {"text": ""}]}).body == [{"edited_text": "A"}, {"edited_text": ""}]
    assert client.post({"text": []}).body == []
    assert client.ask("GET", "/health").body == {"status": "ok", "modes": MODES, "queued": 0}


def test_a_texts_options_add_to_the_requests_or_replace_them(client):
    own = {"text": "a b", "ratio": 0.9, "mode": None, "protect": [[0, 1]], "controls": {"tone": "plain"}}
    shared = {"mode": "headline", "ratio": 0.5, "protect": "b", "controls": {"tone": None}}
    client.post({"text": [own, "c"], "num_return_sequences": 2, "return_steps": False} | shared)
    items = [own | {"mode": "headline", "protect": ["b", (0, 1)]}, shared | {"text": "c", "protect": ["b"]}]
    assert client.editor.calls == [(items, {"batch_size": 4, "num_return_sequences": 2, "progress": False})]


def test_every_option_of_the_pipeline_is_served_but_the_one_that_names_a_path():
    assert set(Options.model_fields) == set(OPTIONS) - {"count_with"}


BAD = [
    (b"", 400, "not valid JSON"),
    (b'{"text": "a"', 400, "not valid JSON"),
    (b'{"text": "\xff"}', 400, "UTF-8"),
    (rb'{"text": "\ud800 a"}', 400, "surrogate"),
    (rb'{"text": "a", "\udc00": 1}', 400, "surrogate"),
    (b"[" * 100_000, 400, "recursion limit"),
    (b'{"text": "a", "ratio": NaN}', 422, "ratio: input should be a finite number"),
    (b'{"text": "a", "cut_weight": 1e999}', 422, "cut_weight: input should be a finite number"),
    (["a"], 422, "must be an object"),
    ({}, 422, "text: field required"),
    ({"text": 1}, 422, "text: input should be a string or a list"),
    ({"text": ["a", None]}, 422, "text[1]: input should be a string or an object"),
    ({"text": ["a", {"text": "b", "ratio": 2}]}, 422, "text[1]: ratio is the share"),
    ({"text": [], "mode": "loud"}, 422, "unknown mode 'loud'"),
    ({"text": "a", "ratio": "0.5"}, 422, "ratio: input should be a valid number"),
    ({"text": "a", "ratio": True}, 422, "ratio: input should be a valid number"),
    ({"text": "a", "grade": 10**400}, 422, "grade: input should be less"),
    ({"text": "a", "max_chars": 10**400}, 422, "max_chars: input should be less"),
    ({"text": "a", "cut_weight": 1e300}, 422, "cut_weight: input should be less"),
    ({"text": "a", "controls": {"tone": ["x" * 5000]}}, 422, "unknown tone"),
    ({"text": "a", "switches": {"nouns": False}}, 422, "unknown switch 'nouns'"),
    ({"text": "a", "x" * 5000: 1}, 422, "there is no such option"),
    ({"text": "a", "max_tokens": 1, "count_with": "folder"}, 422, "count_with: it names a path"),
    ({"text": [{"text": "a", "count_with": "folder"}]}, 422, "text[0].count_with: it names a path"),
    ({"text": "a", "max_tokens": 1}, 422, "without --count-with"),
    ({"text": "a", "batch_size": 1}, 422, "--batch-size"),
    ({"text": [{"text": "a", "return_steps": True}]}, 422, "holds for a whole request"),
    ({"text": ["a"], "draft": "b"}, 422, "a draft belongs to one text"),
    ({"text": "a", "document": True, "return_steps": True}, 422, "without return_steps"),
    ({"text": "a", "protect": [{"pattern": "a+"}]}, 422, "protect[0]: input should be a string or [start, end]"),
    ({"text": "a", "protect": [[0, 2]]}, 422, "not within the 1 characters"),
    ({"text": "a", "protect": ["a"] * (bounds.TERMS + 1)}, 422, "at most 1000 items"),
    ({"text": "a", "protect": "a" * (bounds.TERM_CHARACTERS + 1)}, 422, "at most 100 characters"),
    ({"text": "a" * 9000, "protect": ["a" * count + "b" for count in range(40)]}, 413, "more than 250,000 times"),
    ({"text": "a", "query": "a" * (bounds.QUERY_CHARACTERS + 1)}, 422, "at most 1000 characters"),
    ({"text": "a", "num_return_sequences": bounds.CANDIDATES + 1}, 422, "less than or equal to 8"),
    ({"text": "a", "max_iterations": bounds.ITERATIONS + 1}, 422, "less than or equal to 20"),
    ({"text": [""] * 257}, 413, "257 texts, and the limit is 256"),
    ({"text": ["a" * 50_000, {"text": "b", "draft": "c" * 50_000}]}, 413, "100,001 characters"),
    (b" " * 3_000_000, 413, "3,000,000 bytes, and the limit is 1,000,000"),
]


@pytest.mark.parametrize(("body", "status", "cause"), BAD, ids=[cause for _, _, cause in BAD])
def test_bad_input_is_refused_with_its_cause_before_any_work(client, body, status, cause):
    answer = client.post(body)
    assert (answer.status, client.editor.calls) == (status, [])
    assert cause in answer.body["detail"] and len(answer.body["detail"]) <= 1000


def test_a_request_at_the_limits_is_served(client):
    body = json.dumps({"text": ["a" * 390] * 255 + ["a" * 550], "protect": "a"}).ljust(1_000_000)
    assert len(client.post(body.encode()).body) == 256


def test_only_plain_json_is_taken(client):
    assert client.post({"text": "a"}, Content_Type="Application/JSON; charset=utf-8").status == 200
    for header, cause in (({"Content_Type": "text/plain"}, "text/plain"), ({"Content_Encoding": "gzip"}, "gzip")):
        answer = client.post({"text": "a"}, **header)
        assert answer.status == 415 and cause in answer.body["detail"]


def test_an_oversized_body_is_refused_before_any_of_it_is_sent(client):
    assert read_answer(client.begin("", length=1_000_001)).status == 413


def test_a_body_in_chunks_is_counted_as_it_comes(client):
    assert client.post(iter([b'{"text"', b': "a"}'])).body == {"edited_text": "A"}
    head = b"POST /edit HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    unfinished = client.send(head + b"Transfer-Encoding: chunked\r\n\r\n" + (b"ffff\r\n%65535s\r\n" % b"") * 16)
    assert "more than 1,000,000 bytes" in read_answer(unfinished).body["detail"]


def test_endless_headers_are_refused(client):
    head = b"GET /health HTTP/1.1\r\nCookie: ".ljust(bounds.HEADER_BYTES + 1, b"a")
    assert "headers have more than" in read_answer(client.send(head)).body


def test_requests_share_a_call_if_their_wishes_agree_and_each_gets_its_own_answer(client):
    bodies = [{"text": ["a", "b"], "ratio": 0.5}, {"text": "c", "return_steps": True}, {"text": "d"}]
    answers = [answer.body for answer in behind_a_held_call(client, bodies)]
    assert answers == [[{"edited_text": "A"}, {"edited_text": "B"}], {"edited_text": "C"}, {"edited_text": "D"}]
    assert client.editor.texts() == [["hold"], ["a", "d", "b"], ["c"]]
    assert [item.get("ratio") for item in client.editor.calls[1][0]] == [0.5, None, 0.5]


def test_a_long_list_takes_turns_with_other_requests(client):
    long = [letter * BATCH_CHARACTERS for letter in "abc"]
    answers = behind_a_held_call(client, [{"text": long}, {"text": "d", "return_steps": True}, {"text": "e"}])
    assert [result["edited_text"] for result in answers[0].body] == [text.upper() for text in long]
    assert ["".join(text[0] for text in call) for call in client.editor.texts()] == ["h", "a", "d", "eb", "c"]


def test_a_failure_in_a_shared_call_reaches_only_its_own_request(client):
    bodies = [{"text": "a"}, {"text": ["b", "refuse", "c"]}, {"text": "crash"}, {"text": ["d", "e"]}]
    good, refused, crashed, also_good = behind_a_held_call(client, bodies)
    assert (good.body, also_good.body) == ({"edited_text": "A"}, [{"edited_text": "D"}, {"edited_text": "E"}])
    assert (refused.status, refused.body["detail"]) == (422, "text[1]: the text is too long")
    assert crashed.status == 500 and "RuntimeError" in crashed.body["detail"] and "private" not in str(crashed.body)
    assert ["c"] not in client.editor.texts()


def test_a_caller_who_leaves_gives_up_the_place_and_the_work(client):
    first = client.begin('{"text": "hold"}')
    assert client.editor.held.wait(PATIENCE)
    with client.begin('{"text": "gone"}'), client.begin('{"text": "hal', length=100):
        client.wait_for_queue(2)
    first.close()
    client.wait_for_queue(0)
    client.editor.release.set()
    assert client.post({"text": "next"}).body == {"edited_text": "NEXT"}
    assert client.editor.texts() == [["hold"], ["next"]]


def test_a_full_queue_answers_503_until_there_is_room():
    with serving(queue=2) as client:
        accepted = [client.begin('{"text": "hold"}') for _ in range(2)]
        client.wait_for_queue(2)
        refused = client.post({"text": "a"})
        assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
        assert "queue is full" in refused.body["detail"]
        client.editor.release.set()
        assert [read_answer(one).status for one in accepted] == [200, 200]
        assert client.post({"text": "a"}).status == 200


def test_the_queue_is_bounded_in_characters_too():
    async def fill():
        batcher, order = Batcher(Shouter(), {}, Limits(characters=5)), Order([{"text": "a" * 5}], {}, True)
        accepted = [batcher.submit(order) for _ in range(bounds.QUEUED_FULL_REQUESTS)]
        with pytest.raises(HTTPException, match="503.*50 characters"):
            batcher.submit(order)
        await asyncio.gather(*accepted)
        return await batcher.submit(order)

    assert asyncio.run(fill()) == [{"edited_text": "AAAAA"}]


def test_clients_that_stall_are_cut_off_but_not_one_that_waits_for_the_model():
    with serving(seconds=1) as client:
        patient = client.begin('{"text": "hold"}')
        stalled, slow = [client.send(b""), client.send(b"POST /edit HTTP/1.1\r\nHo")], client.begin("{", length=100)
        assert "did not arrive within 1 seconds" in read_answer(slow).body["detail"]
        for raw in stalled:
            with raw, contextlib.suppress(ConnectionResetError):
                assert raw.recv(1) == b""
        client.editor.release.set()
        assert read_answer(patient).status == 200


def test_a_client_that_reads_no_answer_is_cut_off():
    with (
        serving(lambda items, **_: [{"edited_text": "a" * 30_000_000}], seconds=1) as client,
        client.begin('{"text": "a"}') as raw,
    ):
        assert raw.recv(12) == b"HTTP/1.1 200"
        wait_until(lambda: not client.server.server_state.connections)


def test_a_token_is_demanded_before_the_body_is_read():
    with serving(token="sesame") as client:
        assert read_answer(client.begin("", length=100)).status == 401
        for header in ("Bearer sesam", "Bearer sesame1", "Bearer", "Basic sesame", "sesame", "Bearer s\xe9same"):
            answer = client.post({"text": "a"}, Authorization=header)
            assert (answer.status, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert client.editor.calls == []
        assert client.post({"text": "a"}, Authorization="bearer sesame").status == 200
        assert client.ask("GET", "/health").status == 200


def test_the_token_comes_from_a_file_or_the_environment_and_is_never_empty(tmp_path, monkeypatch):
    monkeypatch.delenv("EDITCL_TOKEN", raising=False)
    assert read_token(None) is None
    monkeypatch.setenv("EDITCL_TOKEN", "one")
    (file := tmp_path / "token").write_text("two\n")
    assert (read_token(None), read_token(str(file))) == ("one", "two")
    monkeypatch.setenv("EDITCL_TOKEN", "")
    with pytest.raises(ValueError, match="token in EDITCL_TOKEN"):
        read_token(None)


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("edit.example", 200), ("other.example", 400), ("localhost.example", 400)],
)
def test_on_loopback_only_known_names_are_answered(client, host, status):
    assert client.post({"text": "a"}, Host=host).status == status


def test_off_loopback_any_name_is_answered_unless_some_are_given():
    listener = SimpleNamespace(getsockname=lambda: ("0.0.0.0", 8000))
    assert allowed_hosts(listener, [], []) == ["*"]
    assert "*" not in allowed_hosts(listener, [], ["edit.example"])


def test_the_openapi_page_sends_a_request_with_a_token_and_asks_no_other_host():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    from browsing import QUIET
    from playwright.sync_api import sync_playwright

    outside = []
    with serving(token="sesame") as client, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        page.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda r: (outside.append(r.request), r.abort()))
        page.set_default_timeout(1000 * PATIENCE)
        page.goto(f"http://127.0.0.1:{client.port}")
        page.get_by_role("button", name="Authorize", exact=True).click()
        page.locator(".modal-ux input").fill("sesame")
        page.locator(".modal-ux .authorize").click()
        page.locator(".close-modal").click()
        page.locator(".opblock-post .opblock-summary-control").click()
        page.get_by_role("button", name="Execute").click()
        assert "THE COMMITTEE" in page.locator(".live-responses-table").inner_text()
        assert page.locator(".errors-wrapper").count() == 0  # Where a reference that leads nowhere is reported.
    assert outside == []


def test_the_model_answers_as_the_pipeline_does_and_as_the_page_describes(editor, varied):
    listed = [varied[0], {"text": varied[1], "mode": "simplify", "grade": 6, "protect": [[0, 9]]}]
    calls = [
        (listed, {"ratio": 0.7, "protect": "the", "suggest": True}),
        (varied[2], {"num_return_sequences": 2, "return_steps": True, "switches": {"names": False}}),
        (f"# Notes\n\n{varied[3]}\n", {"document": True}),
        (varied[4], {"max_tokens": 15}),
    ]
    own = {"count_with": DEFAULT_MODEL}
    with serving(editor, editor.model.config, options=own) as client:
        for text, options in calls:
            answer = client.post({"text": text} | options).body
            assert answer == editor(text, **options, **own)
            for result in answer if isinstance(answer, list) else [answer]:
                assert Result(**result).model_dump(exclude_unset=True) == result


def test_the_benchmark_counts_errors_and_answers_that_are_not_the_editors_own():
    def answer(items, **_):
        texts = [item if isinstance(item, str) else item["text"].replace("swap", "other") for item in items]
        if {"text": "refuse"} in items:
            raise ValueError("refused")
        return [{"edited_text": text, "edits": [{"score": 0.5}]} for text in texts]

    with serving(answer) as client:
        texts = [*map(str, range(60)), "swap", "refuse", "swap"]
        found = benchmark_serving.run_round(answer, psutil.Process(), client.port, texts, clients=32)
    assert (found.errors, found.different, len(found.waits)) == (1, 2, 62)
    assert "| Errors | 1 |" in benchmark_serving.report([found], 32)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--port", 70000], "--port must be"),
        (["--max-queue", 0], "--max-queue must be 1 or more"),
        (["--allow-host", "edit.example:80"], "with no port"),
        (["--token", "sesame"], "unrecognized arguments"),
        (["--token-file", "absent"], "absent"),
    ],
)
def test_a_bad_flag_is_one_line(editcl, flags, cause):
    run = editcl("serve", *flags)
    assert run.status == 1 and cause in run.err and run.err.count("\n") == 1


def test_a_port_that_is_taken_is_one_line(editcl, client):
    run = editcl("serve", "--port", client.port)
    assert run.status == 1 and f"cannot listen on 127.0.0.1 at port {client.port}" in run.err


def test_a_missing_extra_is_one_line(editcl, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert editcl("serve").err == "editcl serve: the server needs uvicorn: pip install 'editcl_hf[serve]'\n"


# The command, with an editor that holds each caller's text until a line comes on standard input.
HELD_SERVER = """
import sys
from editcl_hf.cli import main, serve

class Editor:
    class config:
        modes = ["compress"]

    def __call__(self, items, **options):
        if items != [serve.WARM_UP]:
            sys.stdin.readline()
        return [{"edited_text": "done"} for _ in items]

serve.load_quickest = lambda *_: Editor()
status = main(["serve", "--port", "0"])
print(*sorted({"torch", "transformers", "datasets"} & set(sys.modules)), end="")
sys.exit(status)
"""


def test_the_command_listens_on_loopback_and_finishes_what_it_accepted_on_sigterm():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = os.environ | {"EDITCL_TOKEN": "sesame"}
    command = [sys.executable, "-c", HELD_SERVER]
    with subprocess.Popen(command, env=environment, text=True, **pipes) as server, ThreadPoolExecutor(3) as pool:
        try:
            greeting = server.stderr.readline()
            assert greeting.startswith("Serving on http://127.0.0.1:"), greeting + server.stderr.read()
            client = Client(urlsplit(greeting.split()[2]).port)
            assert client.post({"text": "a"}).status == 401
            with client.send(b"") as idle:
                accepted = [pool.submit(client.post, {"text": "a"}, Authorization="Bearer sesame") for _ in range(3)]
                client.wait_for_queue(3)
                server.send_signal(signal.SIGTERM)
                assert idle.recv(1) == b""  # So it has begun to stop.
            assert server.communicate("\n" * 3, PATIENCE) == ("", "")
            assert [answer.result().body for answer in accepted] == [{"edited_text": "done"}] * 3
            assert server.returncode == 0
        finally:
            server.kill()
