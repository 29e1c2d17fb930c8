"""The page's controls, and what each of them sets off."""

from importlib.resources import files
from typing import Any

from ...saved.card import EXAMPLE
from ...text.readability import GRADES
from .answering import AUTOMATIC, LONGEST_TEXT, UNITS, decide, show

MIN_SCORES = ("0.99", "0.95", "0.9", "0.85", "0.8", "0.7", "0.6", "0.5", "0.4", "0.2", "0")
STYLE, SCRIPT = (files(__package__).joinpath(name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
WELCOME = '<p class="hint">Press Edit. The edits appear here, for you to keep or reject.</p>'
TO_RESULT = "() => document.getElementById('output').scrollIntoView({block: innerWidth < 720 ? 'start' : 'nearest'})"


def size_line(text: str) -> str:
    size = f"{len(text.split()):,} words, {len(text):,} of at most {LONGEST_TEXT:,} characters"
    return f'<p class="too-long">Too long: {size}</p>' if len(text) > LONGEST_TEXT else f'<p class="hint">{size}</p>'


def build_page(gradio: Any, editor: Any) -> Any:
    config = editor.model.config

    def menu(label: str, options: Any, **settings: Any) -> Any:
        choices = [AUTOMATIC, *options]
        return gradio.Dropdown(choices, value=AUTOMATIC, label=label, filterable=False, min_width=190, **settings)

    def edit(progress: Any = gradio.Progress(track_tqdm=True), *values: Any) -> str:  # noqa: B008
        return show(editor, *values, progress=True)  # type: ignore[misc]

    with gradio.Blocks(title="EditCL", analytics_enabled=False, fill_width=True) as page:
        warning = "An edit can change the meaning, so read it before you use it."
        gradio.HTML(f"<h1>EditCL</h1><p>{warning}</p>", elem_id="title", js_on_load=None)
        with gradio.Row():
            with gradio.Column(scale=2, elem_id="form"):
                text = gradio.Textbox(EXAMPLE, label="Text", lines=5, max_lines=5, autoscroll=False)
                size = gradio.HTML(size_line(EXAMPLE), elem_id="size", js_on_load=None)
                mode = gradio.Radio(config.modes, value=config.modes[0], label="Mode")
                with gradio.Row():
                    limit = gradio.Textbox("", label="Limit", placeholder="none", max_lines=1, min_width=70)
                    unit = gradio.Radio(list(UNITS), value="words", label="Unit", min_width=230)
                with gradio.Row():
                    percent = menu("Length", (f"{percent}%" for percent in range(90, 20, -10)))
                    grade = menu("Grade", map(str, GRADES), interactive=config.modes[0] in config.graded_modes)
                with gradio.Row():
                    min_score = menu("Minimum score", MIN_SCORES, info="Higher is more cautious")
                    protect = gradio.Textbox(
                        "", label="Protect", info="A phrase on each line", lines=2, max_lines=4, min_width=190
                    )
                with gradio.Row():
                    drop = gradio.Checkbox(False, label="Drop sentences to fit", interactive=False, min_width=150)
                    join = gradio.Checkbox(True, label="Join wrapped lines", min_width=150)
                button = gradio.Button("Edit", variant="primary", elem_id="go")
            with gradio.Column(scale=3, elem_id="output"):
                result = gradio.HTML(
                    WELCOME, elem_id="result", js_on_load=SCRIPT, server_functions=[decide], apply_default_css=False
                )

        # These two are the routes /lambda and /lambda_1, so they come first and keep their arguments.
        basic = [text, mode, percent, grade, protect]
        mode.change(
            lambda chosen: gradio.update(interactive=chosen in config.graded_modes), mode, grade, show_progress="hidden"
        )
        gradio.Button(visible=False).click(lambda *values: show(editor, *values), basic, result, concurrency_id="model")

        inner = {"api_visibility": "undocumented", "queue": False, "show_progress": "hidden"}
        text.change(size_line, text, size, **inner)
        limit.change(
            lambda typed: gradio.update(interactive=bool(typed.strip())), limit, drop, api_name="limit", **inner
        )
        starts = [button.click, limit.submit]
        gradio.on(starts, None, js=TO_RESULT)
        gradio.on(starts, edit, [*basic, min_score, limit, unit, drop, join], result, concurrency_id="model")
    return page
