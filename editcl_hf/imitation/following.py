"""Making each mode's decoding follow its training pairs, so that no setting stands between the model and its task."""

import logging
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

import py3langid

from ..configuration_editcl import EditCLConfig
from ..text.decoding import Decoding
from ..text.segments import LONGEST_SEGMENT, stretches
from ..text.sentences import split_sentences
from ..text.switches import is_english
from ..text.words import FUNCTION_WORDS
from .corpus import check_columns, declare_modes
from .replay import Replay

logger = logging.getLogger(__name__)

NOISE = 0.01  # The share of a mode's pairs that its settings may put out of reach.
SAMPLE_CHARACTERS = 100_000  # For all modes together.
FEWEST_PAIRS = 30  # For each mode, however many there are.
PLAINLY_ENGLISH = 0.2  # The share of English function words that no other language has.

# An entry of `EditCLConfig.followed`: the `settings` made, the `shares` that broke rules, and any `language` found.
Finding = dict[str, Any]


def follow_data(config: EditCLConfig, dataset: Any) -> None:
    """Declare the pairs' modes, make one of them the default, and switch off in each what its targets break.

    `EditCLTrainer` calls this. In a loop of your own, call it before the first batch is made.
    A setting that you saved yourself stays, and one that an earlier training made is decided afresh.
    """
    check_columns(dataset, "training")
    earlier = config.followed or {}
    was_found = config.language in {finding["language"] for finding in earlier.values()}
    language = None if was_found else config.language
    modes = declare_modes(config, dataset)
    decoding, followed = dict(config.decoding or {}), dict(earlier)
    for mode, replays in _samples(config, dataset).items():
        own = _without(decoding.get(mode, {}), earlier.get(mode, {}).get("settings", {}))
        found = None if own.get("language") or language else _language(replays)
        made: dict[str, Any] = {} if own.get("language") else {"language": language or found}
        config.decoding = decoding | {mode: own | made}
        finding = _follow(replays, config.decoding_for(mode), own)
        made |= finding["settings"]
        decoding[mode] = made | own | ({"switches": made["switches"] | dict(own.get("switches", ()))})
        followed[mode] = finding | {"settings": made, "language": found}
    config.decoding, config.followed = decoding, followed
    _set_language(config, config.decoding_for().language)
    for sentence in describe_switches(config, modes):
        logger.warning(sentence)


def describe_switches(config: EditCLConfig, modes: Sequence[str] | None = None) -> list[str]:
    """What training changed, in sentences for the log and the card. What has since been set back is left out."""
    sentences = []
    for mode, finding in (config.followed or {}).items():
        if modes is not None and mode not in modes:
            continue
        now, said = config.decoding_for(mode), []
        on = now.guards_on | now.mending_on
        if off := [f"{name} ({share:.1%})" for name, share in finding["shares"].items() if name not in on]:
            said.append(f"these rules are off, since that share of the training targets breaks them: {', '.join(off)}")
        if not is_english(now.language):
            said.append(f"the language is {now.language}, so the rules that read English are off")
        if now.max_sentences and "max_sentences" in finding["settings"]:
            said.append(f"up to {now.max_sentences} sentences are edited together, as in the training pairs")
        if now.spaced_marks and "spaced_marks" in finding["settings"]:
            said.append("punctuation is spaced as in the training targets")
        sentences += [f"In the mode {mode}, {text}." for text in said]
    return sentences


def _without(saved: Mapping[str, Any], made: Mapping[str, Any]) -> dict[str, Any]:
    """A mode's settings, less those that an earlier training made."""
    own = {name: value for name, value in saved.items() if name not in made or made[name] != value}
    if "switches" in own:
        own["switches"] = dict(dict(own["switches"]).items() - made.get("switches", {}).items())
    return own


def _samples(config: EditCLConfig, dataset: Any) -> dict[str, list[Replay]]:
    """Each mode's pairs, in a seeded order, until they have used their share of the sample."""
    names = (
        dataset.with_format("arrow")["mode"].to_pylist() if "mode" in dataset.column_names else [None] * len(dataset)
    )
    numbers: dict[str, list[int]] = {}
    default = config.modes[0]
    for number, name in enumerate(names):
        numbers.setdefault(name or default, []).append(number)

    def replays(rows: list[int]) -> Iterator[Replay]:
        room = SAMPLE_CHARACTERS // len(numbers)
        drawn = random.Random(0).sample(rows, min(len(rows), max(FEWEST_PAIRS, room // 40)))
        for count, row in enumerate(dataset.with_format("arrow")[drawn].to_pylist()):
            text, target = row["source"] if row.get("draft") is None else row["draft"], row["target"]
            if room < 0 and count >= FEWEST_PAIRS:
                return
            # Training skips an empty or an overlong pair too.
            if all(
                isinstance(side, str) and 0 < len(side.split()) <= config.max_source_tokens for side in (text, target)
            ):
                room -= len(text)
                yield Replay(text, target, config.ignore_case, "" if row.get("draft") is None else row["source"] or "")

    return {mode: sample for mode, rows in numbers.items() if (sample := list(replays(rows)))}


def _language(replays: Sequence[Replay]) -> str:
    """That of the targets. Its identifier is slow to load, and unsure of a few short English lines."""
    words = [word.text.lower() for replay in replays for word in replay.wanted if word.text.isalpha()]
    if sum(word in FUNCTION_WORDS for word in words) >= PLAINLY_ENGLISH * len(words):
        return "en"
    return py3langid.classify(" ".join(replay.target for replay in replays)[:20_000])[0]


def _set_language(config: EditCLConfig, language: str | None) -> None:
    """The model's language is its default mode's. Every other mode keeps its own, and names it only if it differs."""
    decoding, followed = dict(config.decoding or {}), dict(config.followed or {})
    for mode in config.modes:
        finding = followed.get(mode, {"settings": {}, "shares": {}, "language": None})
        saved, made = dict(decoding.get(mode, {})), dict(finding["settings"])
        if saved.get("language") == made.get("language"):  # Or it is the user's.
            made.pop("language", None)
            own = saved.pop("language", None) or config.language or "en"
            named = {} if own == language else {"language": own}
            if named or mode in followed:
                decoding[mode], followed[mode] = saved | named, finding | {"settings": made | named}
    config.decoding, config.followed, config.language = decoding, followed, language


def _follow(replays: Sequence[Replay], now: Decoding, own: Mapping[str, Any]) -> Finding:
    """The settings under which a perfect network would give these targets. `own` are not open to change."""
    noise = max(NOISE * len(replays), len(replays) >= 10)  # One pair may always be a slip, unless there are few.
    fixed = dict(own.get("switches", ())).keys()
    settings: dict[str, Any] = {}

    spoiling = _mending_to_drop(replays, now.mending_on, fixed, noise)
    mending = now.mending_on - spoiling.keys()
    for replay in replays:
        replay.rewrite_capitals(mending)

    if "max_sentences" not in own:
        counts = [len(split_sentences(replay.text)) for replay in replays if _is_cut(replay)]
        if len(counts) > noise / 2:
            settings["max_sentences"] = max(2, *counts)

    def reached(spaced_marks: bool) -> int:
        return sum(replay.output(mending, spaced_marks).split() == replay.target.split() for replay in replays)

    if "spaced_marks" not in own and reached(True) > reached(False) + noise / 2:
        settings["spaced_marks"] = True
    broken = _guards_to_drop([replay.broken(now.guards_on - fixed) for replay in replays], noise) | spoiling
    settings["switches"] = dict.fromkeys(broken, False)
    return {"settings": settings, "shares": {name: round(count / len(replays), 4) for name, count in broken.items()}}


def _is_cut(replay: Replay) -> bool:
    """Whether the pipeline would show the model one of its lines in parts."""
    return len(replay.words) > LONGEST_SEGMENT or any(len(stretches(line)) > 1 for line in replay.text.splitlines())


def _guards_to_drop(broken: Sequence[Set[str]], noise: float) -> dict[str, int]:
    """The worst go first, until all the rest together forbid no more than `noise` pairs. With how many break each."""
    counts, dropped = Counter(name for names in broken for name in names), {}
    while len(broken := [names for names in broken if names]) > noise:
        worst = Counter(name for names in broken for name in sorted(names)).most_common(1)[0][0]
        dropped[worst], broken = counts[worst], [names - {worst} for names in broken]
    return dropped


def _mending_to_drop(replays: Sequence[Replay], mending: Set[str], fixed: Set[str], noise: float) -> dict[str, int]:
    """The rules that spoil more targets than they help to reach, with how many they spoil."""
    spoiled, helped = Counter[str](), Counter[str]()
    for replay in replays:
        if (errors := replay.errors(mending)) or replay.errors(set()):
            for name in mending - fixed:
                without = replay.errors(mending - {name})
                spoiled[name] += without < errors
                helped[name] += without > errors
    return {name: spoiled[name] for name in sorted(spoiled) if spoiled[name] > helped[name] + noise / 2}
