"""A model's card for the Hub, from its configuration and from what training knows."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import EvalResult, ModelCardData

from ..configuration_editcl import EditCLConfig

CARD = "README.md"
GENERATED = "<!-- Written by editcl_hf. Delete this line, and saving the model again will leave the card alone. -->"
RESTRICTED = re.compile(r"(?i)research use|\bBY-NC\b|non-?commercial")
TAGS = ("editcl", "text-editing", "non-autoregressive")
EXAMPLE = "The committee, which had already met several times, finally decided to postpone the vote."
LIMITS = """\
- An edit can change the meaning, and some outputs are ungrammatical. Read the edits before you publish them.
- It edits one or two sentences at a time, and its rules for numbers, negations and capitals are for English.
- Text unlike its training data is edited less well. Text in another script comes back unchanged."""


class Score(NamedTuple):
    dataset: str
    metric: str
    value: float
    variant: str = ""


def _code(text: Any) -> str:
    """A code span, in which nothing is markup, fit for a table's cell."""
    text = " ".join(str(text).split()).replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *rest = (f"| {' | '.join(cells)} |" for cells in (header, *rows))
    return "\n".join([first, "|---" * len(header) + "|", *rest])


def is_ours(file: Path) -> bool:
    """Whether a card may be written here without losing anyone's words."""
    return not file.exists() or GENERATED.encode() in file.read_bytes()


def renamed(card: str, name: str) -> str:
    """The card with this name in its usage example."""
    return re.sub(r'(?<=pipeline\("text-editing", model=)"[^"\n]*"', lambda _: json.dumps(name), card)


def model_card(
    config: EditCLConfig,
    name: str,
    scores: Sequence[Score] = (),
    settings: Mapping[str, Any] | None = None,
    **metadata: Any,
) -> str:
    """`name` is a Hub id or a folder. `metadata` adds to the card's header, and its `tags` to the usual ones."""
    restricted = any(map(RESTRICTED.search, config.training_data))
    header: dict[str, Any] = {"library_name": "transformers", "base_model": config.backbone_name}
    if restricted and not metadata.get("license"):
        header |= {"license": "other", "license_name": "research-use-only"}
    header |= {key: value for key, value in metadata.items() if value is not None}
    header["tags"] = list(dict.fromkeys([*TAGS, *(metadata.get("tags") or ())]))
    results = [
        EvalResult("text-editing", score.dataset, score.dataset, score.metric, round(score.value, 4))
        for score in scores
    ]
    data = ModelCardData(model_name=name.rpartition("/")[2], eval_results=results or None, **header)
    sections = _sections(config, name, header["base_model"], restricted, scores, settings or {})
    return f"---\n{data.to_yaml()}\n---\n\n" + "\n\n".join(sections) + "\n"


def _sections(
    config: EditCLConfig,
    name: str,
    base: str | None,
    restricted: bool,
    scores: Sequence[Score],
    settings: Mapping[str, Any],
) -> Iterator[str]:
    yield GENERATED
    yield f"# {_code(name)}"
    yield (
        "An EditCL model (Agrawal and Carpuat, 2022). It edits text by repositioning, deleting and inserting in "
        f"parallel, and reports each change. It is the {config.preset} preset"
        + (f", built on {_code(base)}." if base else ".")
    )
    if restricted:
        yield "**These weights are for research use only**, because some of their training data is."
    yield "## Use"
    yield (
        "```python\nfrom transformers import pipeline\n\n"
        f'editor = pipeline("text-editing", model={json.dumps(name)}, trust_remote_code=True)\n'
        f"result = editor({json.dumps(EXAMPLE)})\n"
        'print(result["edited_text"], result["edits"])\n```'
    )
    yield "After `import editcl_hf`, `trust_remote_code` is not needed."

    yield "## Controls"
    rows = [["`mode`", ", ".join(map(_code, config.modes))], ["`ratio`", "The share of the characters to keep"]]
    if config.graded_modes:
        rows.append(["`grade`", f"2 to 12, in {', '.join(map(_code, config.graded_modes))}"])
    for control, values in config.controls.items():
        if control not in ("mode", "source_grade", "target_grade"):
            rows.append([f"{_code(control)}, in `controls`", ", ".join(map(_code, values))])
    yield markdown_table(["Option", "Values"], [*rows, ["`protect`", "Strings, patterns or spans to leave alone"]])

    yield "## Results"
    rows = [[_code(s.dataset), _code(s.metric), f"{s.value:.4g}", s.variant] for s in scores]
    yield (
        markdown_table(["Data", "Metric", "Value", "Variant"], rows) if rows else "None are recorded for these weights."
    )
    yield "## Training data and its terms"
    yield "\n".join(f"- {_code(line)}" for line in config.training_data) or "Not recorded."
    if settings:
        yield "## Training settings"
        yield markdown_table(["Setting", "Value"], [[key, _code(value)] for key, value in settings.items()])
    yield from ("## Limits", LIMITS)
