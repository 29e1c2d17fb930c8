"""`editcl demo`: a page on this machine for editing a text and reviewing each edit."""

import os
import sys
from collections.abc import Sequence

from ...runtime.sessions import BACKENDS
from ..editing_options import Parser
from ..loading import load_editor
from .answering import AUTOMATIC, LONGEST_TEXT, show
from .form import STYLE, build_page
from .panel import table

__all__ = ["AUTOMATIC", "LONGEST_TEXT", "STYLE", "build_page", "main", "show", "table"]


def main(argv: Sequence[str]) -> None:
    parser = Parser(prog="editcl demo", description="Edit text in a browser, on this machine.", allow_abbrev=False)
    parser.add_argument("--model", metavar="FOLDER|HUB_ID", help="default: the bundled model")
    parser.add_argument("--port", type=int, help="default: the first free one from 7860")
    parser.add_argument("--device", metavar="D")
    parser.add_argument("--backend", choices=BACKENDS)
    args = parser.parse_args(argv)
    if args.port is not None and not 0 < args.port < 65536:
        parser.error(f"--port must be from 1 to 65535, not {args.port}")
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    try:
        import gradio
    except ImportError:
        raise ValueError("the demo needs Gradio: pip install 'editcl_hf[demo]'") from None
    page = build_page(gradio, load_editor(args.model, args.device, args.backend))
    _, address, _ = page.launch(
        server_name="127.0.0.1",
        server_port=args.port,
        share=False,
        ssr_mode=False,
        quiet=True,
        prevent_thread_lock=True,
        footer_links=[],
        # The default theme fetches its fonts from another site.
        theme=gradio.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"]),
        css=STYLE,
    )
    print(f"Open {address} in a browser. Ctrl+C stops the page.", file=sys.stderr, flush=True)
    page.block_thread()
