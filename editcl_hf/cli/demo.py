"""`editcl demo`: a page on this machine for trying a model."""

import html
import os
import sys
from collections.abc import Sequence
from typing import Any

from ..runtime.backends import BACKENDS
from ..saved.card import EXAMPLE
from ..text.readability import GRADES, ari
from .editing_options import Parser
from .formats import EDIT_STYLE, as_html
from .loading import load_editor

LONGEST_TEXT = 20_000  # characters
AUTOMATIC = "the model's choice"
MIN_SCORES = ("0.99", "0.95", "0.9", "0.85", "0.8", "0.7", "0.6", "0.5", "0.4", "0.2", "0")
STYLE = """
#result p, #result td { white-space: pre-wrap; overflow-wrap: anywhere; }
#result p { font-size: 1.1rem; line-height: 1.7; }
#result td, #result th { padding: 0.2em 0.8em; text-align: left; }
#result [role=alert] { color: #c00; }
#result [role=status] { font-size: 1rem; padding-left: 0.6em; border-left: 4px solid #e90; }
""" + "\n".join(f"#result {rule}" for rule in EDIT_STYLE.splitlines())


def table(name: str, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    def line(tag: str, cells: Sequence[Any]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return f'<table id="{name}">{line("th", header)}{"".join(line("td", row) for row in rows)}</table>'


def shortfall(has_length: bool, has_grade: bool) -> str:
    asked = " or the ".join(["length"] * has_length + ["grade"] * has_grade)
    advice = "A lower minimum score allows more edits, and more mistakes."
    return f'<p id="shortfall" role="status">The {asked} that you asked for was not reached. {advice}</p>'


def show(editor: Any, text: str, mode: str, percent: Any, grade: Any, protect: str, min_score: str = AUTOMATIC) -> str:
    """The result as HTML, or the reason that there is none."""
    try:
        if not text.strip():
            raise ValueError("Type or paste a text to edit.")
        if len(text) > LONGEST_TEXT:
            raise ValueError(f"This page takes {LONGEST_TEXT:,} characters at most. Use editcl edit for more.")
        graded = grade != AUTOMATIC and mode in editor.model.config.graded_modes
        result = editor(
            text,
            mode=mode,
            ratio=None if percent == AUTOMATIC else int(percent.rstrip("%")) / 100,
            grade=int(grade) if graded else None,
            min_score=None if min_score == AUTOMATIC else float(min_score),
            protect=[line.strip() for line in protect.splitlines()],
            return_steps=True,
        )
    except ValueError as error:
        return f'<p role="alert">{html.escape(str(error))}</p>'
    edited = result["edited_text"]
    sizes = [
        (when, f"{ari(version):.1f}", len(version.split()), len(version), f"{len(version) / len(text):.0%}")
        for when, version in (("Before", text), ("After", edited))
    ]
    steps = [(number, step["repositioned"], step["filled"]) for number, step in enumerate(result["steps"], 1)]
    return (
        f'<h3>Edits</h3><div id="edits">{as_html(text, result)}</div>'
        f'<h3>Result</h3><p id="edited" dir="auto">{html.escape(edited)}</p>'
        + ("" if result["fits"] else shortfall(percent != AUTOMATIC, graded))
        + table("sizes", ["", "Grade (ARI)", "Words", "Characters", "Length"], sizes)
        + "<h3>Steps</h3>"
        + (table("steps", ["Iteration", "After repositioning", "After inserting"], steps) if steps else "No change.")
    )


def build_page(gradio: Any, editor: Any) -> Any:
    config = editor.model.config
    with gradio.Blocks(title="EditCL", analytics_enabled=False) as page:
        gradio.Markdown("# EditCL\nAn edit can change the meaning, so read it before you use it.")
        with gradio.Row():
            with gradio.Column(scale=2):
                text = gradio.Textbox(EXAMPLE, label="Text", lines=5)
                mode = gradio.Radio(config.modes, value=config.modes[0], label="Mode")
                with gradio.Row():
                    lengths = [AUTOMATIC, *(f"{percent}%" for percent in range(90, 20, -10))]
                    percent = gradio.Dropdown(lengths, value=AUTOMATIC, label="Length")
                    graded = config.modes[0] in config.graded_modes
                    grades = [AUTOMATIC, *map(str, GRADES)]
                    grade = gradio.Dropdown(grades, value=AUTOMATIC, label="Grade", interactive=graded)
                min_score = gradio.Dropdown(
                    [AUTOMATIC, *MIN_SCORES], value=AUTOMATIC, label="Minimum score", info="Higher is more cautious"
                )
                protect = gradio.Textbox("", label="Protect", info="A word or a phrase on each line", lines=2)
                button = gradio.Button("Edit", variant="primary")
            with gradio.Column(scale=3):
                result = gradio.HTML(elem_id="result")
        mode.change(lambda chosen: gradio.update(interactive=chosen in config.graded_modes), mode, grade)
        button.click(lambda *values: show(editor, *values), [text, mode, percent, grade, protect, min_score], result)
    return page


def main(argv: Sequence[str]) -> None:
    parser = Parser(prog="editcl demo", description="Try a model in a browser, on this machine.", allow_abbrev=False)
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
