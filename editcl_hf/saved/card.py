"""A model's card for the Hub, from its configuration and from what training knows."""

import itertools
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import CardData, EvalResult, ModelCard, ModelCardData

from ..configuration_editcl import EditCLConfig

CARD, TERMS = "README.md", "LICENSE"
GENERATED = "<!-- Written by editcl_hf. Delete this line, and saving the model again will leave the card alone. -->"
RESTRICTED = re.compile(r"(?i)research use|\bBY-NC\b|non-?commercial")
RESEARCH_ONLY = "research-use-only"
TAGS = ("editcl", "text-editing", "non-autoregressive")
EXAMPLE = "The committee, which had already met several times, finally decided to postpone the vote."

# Here rather than in a file of its own, since a saved model carries only Python files.
TEMPLATE = """\
---
{{ card_data }}
---

{{ generated }}

# {{ code(name) }}

An EditCL model (Agrawal and Carpuat, 2022). {% if config.scored_modes %}It gives each possible edit a probability of \
being safe, makes the safe ones,{% else %}It edits text by repositioning, deleting and inserting in parallel,\
{% endif %} and reports each change. \
It is the {{ config.preset }} preset{% if base %}, built on {{ code(base) }}{% endif %}.

{% if restricted -%}
**These weights are for research use only**, because some of their training data is. `LICENSE` has the terms.

{% endif -%}
## Use

```python
from transformers import pipeline

editor = pipeline("text-editing", model={{ quote(name) }}, trust_remote_code=True)
result = editor({{ quote(example) }})
print(result["edited_text"], result["edits"])
```

After `import editcl_hf`, `trust_remote_code` is not needed.

## Controls

| Option | Values |
|---|---|
| `mode` | {{ codes(config.modes) }} |
| `ratio` | The share of the characters to keep |
{% if floors -%}
| `min_score` | The lowest probability of being safe that an edit may have. By default {{ floors }} |
{% else -%}
| `min_score` | The lowest score that an edit may have. By default there is no floor |
{% endif -%}
{% if config.graded_modes -%}
| `grade` | 2 to 12, in {{ codes(config.graded_modes) }} |
{% endif -%}
{% for control, values in config.own_controls.items() -%}
| {{ code(control) }}, in `controls` | {{ codes(values) }} |
{% endfor -%}
| `protect` | Strings, patterns or spans to leave alone |

{% for note in notes -%}
{{ note }}

{% endfor -%}
## Results

{% if scores -%}
| Data | Metric | Value | Variant |
|---|---|---|---|
{% endif -%}
{% for score in scores -%}
| {{ code(score.dataset) }} | {{ code(score.metric) }} | {{ "%.4g" % score.value }} | {{ score.variant }} |
{% else -%}
None are recorded for these weights.
{% endfor %}
## Training data and its terms

{% for line in config.training_data -%}
- {{ code(line) }}
{% else -%}
Not recorded.
{% endfor %}
{% if settings -%}
## Training settings

| Setting | Value |
|---|---|
{% for key, value in settings.items() -%}
| {{ key }} | {{ code(value) }} |
{% endfor %}
{% endif -%}
## Limits

- An edit can change the meaning, and some outputs are ungrammatical. Read the edits before you publish them.
{% if config.scored_modes -%}
- In {{ codes(config.scored_modes) }} it scores one sentence at a time, without the sentences around it. It deletes \
spans and makes the swaps that it was taught. It moves nothing, and leaves a sentence alone if no edit is safe enough.
- There, `ratio` and `grade` are goals for a whole text, which `min_score` overrules: `fits` says if they were reached.
- A score is an estimate, learned from the training data. On other text, it can be too high.
{% endif -%}
{% if by_heads -%}
- {% if config.scored_modes %}In {{ codes(by_heads) }} it{% else %}It{% endif %} edits a few sentences at a time, \
and a score says how sure it is, not how safe the edit is.
{% endif -%}
- Its rules for numbers, negations and capitals are for English.
- Text unlike its training data is edited less well. Text in another script comes back unchanged.

"""

TERMS_TEXT = """\
Research use only

These weights learned from the data below. Some of it allows only research or non-commercial use, so the weights, and
any that are trained from them, are offered for that use alone. Each source's own terms still apply.

{sources}

The Python files beside the weights are those of editcl_hf, under Apache-2.0: https://www.apache.org/licenses/LICENSE-2.0

{generated}
"""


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


def _codes(texts: Iterable[Any]) -> str:
    return ", ".join(map(_code, texts))


def _text(text: str) -> str:
    """A paragraph in which nothing is markup."""
    return re.sub(r"[\\`*_\[\]<>&#|~$]|^[-+=]", r"\\\g<0>", " ".join(text.split()))


def _dataset_ids(names: Iterable[str]) -> dict[str, str]:
    """For each name, an id of its own in the form that the Hub's `model-index` allows."""
    ids: dict[str, str] = {}
    for name in dict.fromkeys(names):
        allowed = re.fullmatch(r"([\w-]+/)?[\w.-]+", name, re.ASCII)
        stem = name if allowed else re.sub(r"[^\w.]+", "-", name, flags=re.ASCII).strip("-.") or "data"
        numbered = (f"{stem}-{number}" for number in itertools.count(2))
        ids[name] = next(found for found in itertools.chain([stem], numbered) if found not in ids.values())
    return ids


def is_restricted(config: EditCLConfig) -> bool:
    return any(map(RESTRICTED.search, config.training_data))


def write_terms(config: EditCLConfig, folder: str | Path) -> None:
    """The file that the card of weights for research only links to. Someone's own licence stays."""
    if not is_ours(file := Path(folder, TERMS)):
        return
    if is_restricted(config):
        sources = "\n".join(f"- {line}" for line in config.training_data)
        file.write_text(TERMS_TEXT.format(sources=sources, generated=GENERATED), encoding="utf-8")
    else:
        file.unlink(missing_ok=True)


def link_terms(data: CardData) -> None:
    if data.get("license_name") == RESEARCH_ONLY and not data.get("license_link"):
        data["license_link"] = TERMS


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
    notes: Sequence[str] = (),
    **metadata: Any,
) -> str:
    """`name` is a Hub id or a folder. `notes` are plain sentences on how the model edits. `metadata` adds to the card's
    header, and its `tags` to the usual ones. `write_terms` writes the file that the card may link to."""
    restricted = is_restricted(config)
    header: dict[str, Any] = {"library_name": "transformers", "base_model": config.backbone_name}
    if restricted and (metadata.get("license") or "other") == "other":
        header |= {"license": "other", "license_name": RESEARCH_ONLY, "license_link": TERMS}
    header |= {key: value for key, value in metadata.items() if value is not None}
    header["tags"] = list(dict.fromkeys([*TAGS, *(metadata.get("tags") or ())]))
    ids = _dataset_ids(score.dataset for score in scores)
    results = [
        EvalResult("text-editing", ids[score.dataset], score.dataset, score.metric, round(score.value, 4))
        for score in scores
    ]
    data = ModelCardData(model_name=name.rpartition("/")[2], eval_results=results or None, **header)
    facts: dict[str, Any] = {"config": config, "name": name, "base": header["base_model"], "restricted": restricted}
    facts |= {"scores": scores, "settings": settings, "generated": GENERATED, "example": EXAMPLE}
    facts["notes"] = list(map(_text, notes))
    floors = (f"{config.decoding_for(mode).floor(False):g} in {_code(mode)}" for mode in config.scored_modes)
    facts |= {"floors": ", ".join(floors), "by_heads": [m for m in config.modes if m not in config.scored_modes]}
    return ModelCard.from_template(
        data, template_str=TEMPLATE, code=_code, codes=_codes, quote=json.dumps, **facts
    ).content
