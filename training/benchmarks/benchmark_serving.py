"""`editcl serve` under many clients on loopback: its share of the batch rate, its errors and its memory.

python training/benchmarks/benchmark_serving.py

Each request is one sentence. The server and a direct call of the same editor take turns on each round's sentences,
so a noisy machine slows them alike. Run it on a quiet one all the same. The status is 1 if any answer was wrong.
"""

import argparse
import asyncio
import collections
import contextlib
import json
import os
import random
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import psutil

import editcl_hf
from editcl_hf.metrics.pages import write_part

TEXTS = sorted((Path(__file__).parents[1] / "release" / "texts").glob("*.txt"))
COMMAND = [sys.executable, "-c", "import sys; from editcl_hf.cli import main; sys.exit(main())"]
HEAD = b"POST /edit HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
WARM_UP = 64  # requests


class Answer(NamedTuple):
    status: int  # 0 if the connection failed.
    body: bytes
    seconds: float


class Round(NamedTuple):
    requests: int
    direct_seconds: float
    served_seconds: float
    waits: list[float]
    errors: int
    different: int
    megabytes: float


def sentences(files: Sequence[Path], count: int) -> list[str]:
    """No two are alike, so neither a cache nor another client's answer could pass for the right one."""
    lines = [line for file in files for line in file.read_text(encoding="utf-8").splitlines() if line.strip()]
    chosen = random.Random(0).choices(lines, k=count)
    return [f"{line.rstrip('.?! ')} in case {number}." for number, line in enumerate(chosen)]


@contextlib.contextmanager
def server(flags: Sequence[str]) -> Iterator[tuple[psutil.Process, int]]:
    """The command in a process of its own, and its port."""
    environment = {name: value for name, value in os.environ.items() if name != "EDITCL_TOKEN"}
    command = [*COMMAND, "serve", "--port", "0", *flags]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        try:
            for line in process.stderr:
                if line.startswith("Serving on "):
                    break
                print(line, end="", file=sys.stderr)
            else:
                raise SystemExit("the server did not start")
            threading.Thread(target=sys.stderr.writelines, args=(process.stderr,), daemon=True).start()
            yield psutil.Process(process.pid), urlsplit(line.split()[2]).port or 0
        finally:
            process.terminate()
            process.wait()


async def ask_all(port: int, texts: Sequence[str], clients: int) -> list[Answer]:
    """Each client keeps one connection and one request open. An HTTP library would take much of the server's CPU."""
    waiting = collections.deque(enumerate(json.dumps({"text": text}).encode() for text in texts))
    answers = [Answer(0, b"", 0)] * len(texts)

    async def client() -> None:
        with contextlib.suppress(OSError, asyncio.IncompleteReadError):
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            with contextlib.closing(writer):
                while waiting:
                    (number, body), start = waiting.popleft(), time.perf_counter()
                    writer.write(HEAD % len(body) + body)
                    head = (await reader.readuntil(b"\r\n\r\n")).lower()
                    body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
                    answers[number] = Answer(int(head.split()[1]), body, time.perf_counter() - start)

    await asyncio.gather(*(client() for _ in range(clients)))
    return answers


def run_round(editor: Any, process: psutil.Process, port: int, texts: list[str], clients: int) -> Round:
    start = time.perf_counter()
    expected = editor(texts, progress=False)
    middle = time.perf_counter()
    answers = asyncio.run(ask_all(port, texts, clients))
    end = time.perf_counter()
    good = [(answer, own) for answer, own in zip(answers, expected, strict=True) if answer.status == 200]
    different = sum(not agree(json.loads(answer.body), own) for answer, own in good)
    waits, megabytes = [answer.seconds for answer, _ in good], process.memory_info().rss / 1e6
    return Round(len(texts), middle - start, end - middle, waits, len(texts) - len(good), different, megabytes)


def agree(served: dict[str, Any], direct: dict[str, Any]) -> bool:
    """In everything, except that a score's last digits may depend on its batch."""
    pairs = list(zip(served["edits"], direct["edits"], strict=False))
    return (
        served | {"edits": len(served["edits"])} == direct | {"edits": len(direct["edits"])}
        and all(one | {"score": 0} == other | {"score": 0} for one, other in pairs)
        and all(abs(one["score"] - other["score"]) < 1e-3 for one, other in pairs)
    )


def report(rounds: Sequence[Round], clients: int) -> str:
    requests = sum(one.requests for one in rounds)
    direct, served = sum(one.direct_seconds for one in rounds), sum(one.served_seconds for one in rounds)
    shares = [100 * one.direct_seconds / one.served_seconds for one in rounds]
    waits = [1000 * wait for one in rounds for wait in one.waits]
    cuts = statistics.quantiles(waits, n=100) if len(waits) > 1 else [float("nan")] * 99
    rows = {
        "Requests, from clients": f"{requests:,} from {clients}",
        "Called directly in batches, sentences/s": f"{requests / direct:.0f}",
        "Served, sentences/s": f"{requests / served:.0f}",
        "Share of the batch rate, %": f"{100 * direct / served:.0f} ({min(shares):.0f} to {max(shares):.0f} by round)",
        "Wait, ms: median and 99th percentile": f"{cuts[49]:.0f} and {cuts[98]:.0f}",
        "Errors": sum(one.errors for one in rounds),
        "Answers unlike the direct call's": sum(one.different for one in rounds),
        "The server's memory after each round, MB": ", ".join(f"{one.megabytes:.0f}" for one in rounds),
    }
    return "\n".join(["| | |", "|---|---|", *(f"| {name} | {value} |" for name, value in rows.items())])


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--requests", type=int, default=20_000)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--texts", type=Path, nargs="+", default=TEXTS, help="files with a sentence on each line")
    parser.add_argument("--backend", choices=("onnx", "torch"), default="onnx")
    parser.add_argument("--into", type=Path, help="a page whose part named serving is replaced")
    args = parser.parse_args(argv)
    if not 1 <= args.rounds <= args.requests or args.clients < 1:
        parser.error("there must be a client, a round, and a request for each round")

    if args.backend == "onnx":
        editor = editcl_hf.OnnxEditor()
    else:
        from transformers import pipeline

        editor = pipeline("text-editing", model=editcl_hf.DEFAULT_MODEL, device="cpu")
    texts = sentences(args.texts, args.requests + WARM_UP)
    with server(["--backend", args.backend, "--device", "cpu"]) as (process, port):
        run_round(editor, process, port, texts[args.requests :], args.clients)
        shares = (texts[number : args.requests : args.rounds] for number in range(args.rounds))
        rounds = [run_round(editor, process, port, share, args.clients) for share in shares]
    print(text := report(rounds, args.clients))
    write_part(args.into, "serving", text)
    return int(any(one.errors or one.different for one in rounds))


if __name__ == "__main__":
    sys.exit(main())
