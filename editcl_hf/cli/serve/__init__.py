"""`editcl serve`: the editor behind HTTP. A request goes through `app`, `bodies`, `checking` and `batching`."""

import importlib.util
import sys
from collections.abc import Sequence

from ...search.requests import read_request
from ..loading import load_quickest
from .arguments import TOKEN_VARIABLE, read_arguments, read_token
from .limits import Limits
from .listening import address_of, allowed_hosts, is_loopback, listen

EXTRA = ("fastapi", "fastapi_offline", "httptools", "uvicorn")
WARM_UP = "The first call, which opens what the model needs, is really made before any caller's."


def main(argv: Sequence[str]) -> None:
    args = read_arguments(argv)
    if missing := [name for name in EXTRA if importlib.util.find_spec(name) is None]:
        raise ValueError(f"the server needs {', '.join(missing)}: pip install 'editcl_hf[serve]'")
    from .app import build_app
    from .running import build_server, run

    token = read_token(args.token_file)
    limits = Limits(args.max_bytes, args.max_texts, args.max_characters, args.max_queue, args.timeout)
    options = {name: value for name in ("batch_size", "count_with") if (value := getattr(args, name)) is not None}
    with listen(args.host, args.port) as listener:  # A port that is taken is reported before the model is loaded.
        editor = load_quickest(args.model, args.device, args.backend)
        if args.count_with is not None:
            read_request("", {"max_tokens": 1, "count_with": args.count_with}, editor.config)
        editor([WARM_UP], **options)
        hosts = allowed_hosts(listener, [args.host], args.allow_host)
        app = build_app(editor, editor.config, options, limits, token, hosts)
        address = address_of(listener)
        if token is None and not is_loopback(listener):
            warning = f"anyone who can reach {address} can use it: set {TOKEN_VARIABLE} or --token-file"
            print(f"editcl serve: warning: {warning}", file=sys.stderr)
        run(build_server(app, limits, args.access_log), listener, f"Serving on {address} (see {address}/docs)")
