"""Fitting each mode's decoding to a dev set and a metric. Training ends with it, and `editcl tune` is it."""

import dataclasses
import functools
import itertools
import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ..data.inputs import input_of
from ..data.schema import Row
from ..metrics import score
from ..metrics.scoring import LOWER_IS_BETTER, check_metrics
from ..metrics.tuning import Limit, Settings, Trial, fit, search_space, with_floors_in_order
from ..pipeline_editcl import TextEditingPipeline
from ..search.requests import read_request
from .evaluation import unwrapped
from .trials import CLEAN_EDIT_RATE, DevSet, Metric, name_of, reading_once, with_settings

TRIALS = 40
SCORED_TRIALS = 100  # These do not run the network.
SOURCES = 500
CHARACTERS, FEWEST_SOURCES = 40_000, 50  # Of long sources fewer are taken, since a trial's time goes by its text.
# In standard errors: the gain that a step needs, which one lucky row cannot give, and that all the steps need together.
STEP_GAIN, WHOLE_GAIN = 1.1, 1.8
# `CLEAN_EDIT_RATE` may rise by this share of the rise in the sources that are edited, within these points.
CLEAN_SHARE, LEAST_CLEAN_ROOM, MOST_CLEAN_ROOM = 0.25, 1.0, 5.0


class Aim(NamedTuple):
    metric: Metric
    greater_is_better: bool | None = None  # None for what is known of a named metric, and true of a function.
    limits: Sequence[Limit] = ()  # These must hold, even at a cost in the metric.
    usual: Sequence[Limit] = ()  # These give way to the settings that the search starts from, and to the targets.

    @property
    def sign(self) -> int:
        known = self.metric not in LOWER_IS_BETTER
        return 1 if (known if self.greater_is_better is None else self.greater_is_better) else -1


class Fitted(NamedTuple):
    """What was found for one mode."""

    metric: str
    before: float
    after: float
    settings: Settings  # All that were searched.
    changed: Settings  # Those of them that moved.
    scores: dict[str, float]  # The metric and each limit's, on the rows that were searched.
    rows: int = 0  # How many `before` and `after` are of.

    def __str__(self) -> str:
        result = f"{self.after:.2f} on {self.rows:,} rows"
        if not self.changed:
            return f"no other decoding gave a clear gain in {self.metric}, which is {result}"
        changes = ", ".join(f"{name}={value}" for name, value in self.changed.items())
        return f"{changes} took {self.metric} from {self.before:.2f} to {result}"


def fit_decoding(
    model: Any,
    tokenizer: Any,
    dev: Iterable[Row],
    metric: Metric = "sari_paper",
    *,
    greater_is_better: bool | None = None,
    modes: Sequence[str] | None = None,
    limits: Sequence[str] = (),
    trials: int | None = None,
    sources: int | None = None,
) -> dict[str, Fitted]:
    """Fit the decoding of each mode in `dev`, write it into `model.config`, and return what was found for each.

    ```python
    print(fit_decoding(model, tokenizer, dev, "exact_match")["fluent"])
    ```

    Settings move only for a gain that chance would not explain, and only if they change hardly more of the targets,
    given as inputs. They are searched on a sample, and kept only if they are no worse on the whole of `dev`.

    Args:
        dev: Pairs. A row without a mode is of the model's default mode.
        metric: A name in `METRICS`, or a function of the sources (or drafts), the outputs and their lists of
            references that returns a number. It is also called on parts of the set.
        greater_is_better: By default true, but for the metrics in `LOWER_IS_BETTER`.
        modes: The modes to fit, if not all.
        limits: Such as `"length_ratio<=0.7"`. To meet one, settings may score worse. If none do, it is an error.
        trials: The most settings to try for a mode: 40, or 100 under the scored search.
        sources: The size of a mode's sample: 500, or fewer if they have over 40,000 characters.
    """
    check_metrics([metric] if isinstance(metric, str) else [])
    aim = Aim(metric, greater_is_better, read_limits(limits))
    model, by_mode = unwrapped(model), dict[str, list[Row]]()
    config, training = model.config, model.training
    for row in dev:
        if "target" not in row:
            raise ValueError("fitting the decoding needs a dev set of pairs, with a target for each source")
        if row["source"] and row["target"]:
            by_mode.setdefault(row.get("mode") or config.modes[0], []).append(row)
    editor = TextEditingPipeline(model=model, tokenizer=tokenizer, device=model.device)

    def dev_set(rows: list[Row], mode: str) -> DevSet:
        items = [input_of(row | {"mode": mode}, config.own_controls, config.graded_modes) for row in rows]
        return DevSet(editor, rows, items, mode)

    found = {}
    model.eval()
    try:
        for mode, rows in by_mode.items():
            if modes is None or mode in modes:
                fitted = fit_mode(dev_set(part := sample(rows, sources), mode), aim, trials)
                if fitted.changed and len(part) < len(rows):
                    fitted = _confirm(fitted, dev_set(rows, mode), aim)
                found[mode] = fitted
                if fitted.changed:
                    config.decoding = with_settings(config.decoding, mode, fitted.settings)
    finally:
        model.train(training)
    return found


def read_limits(texts: Iterable[str]) -> list[Limit]:
    limits = list(map(Limit.parse, texts))
    check_metrics(limit.metric for limit in limits if limit.metric != CLEAN_EDIT_RATE)
    return limits


def sample(rows: list[Row], count: int | None) -> list[Row]:
    """The rows of at most this many sources, the same each time."""
    if count is not None and count < 1:
        raise ValueError(f"sources must be 1 or more, not {count}")
    sources = list(dict.fromkeys(row["source"] for row in rows))
    drawn = random.Random(0).sample(sources, min(len(sources), count or SOURCES))
    fitting = sum(total <= CHARACTERS for total in itertools.accumulate(map(len, drawn)))
    chosen = set(drawn[: count or max(fitting, FEWEST_SOURCES)])
    return [row for row in rows if row["source"] in chosen]


def fit_mode(dev: DevSet, aim: Aim, trials: int | None, show: Callable[[Trial], Any] = lambda trial: None) -> Fitted:
    """Search from the settings that the model has. `show` is given each trial that leads."""
    model, name = dev.editor.model, name_of(aim.metric)
    requests = [read_request(item, {}, model.config) for item in dev.items]
    decoding = requests[0].decoding  # Not always the mode's own: a draft takes the chain search.
    goals = {request.ratio is not None or request.grade is not None for request in requests}
    start, grid = search_space(decoding, with_goal=True in goals, without_goal=False in goals)
    scored = decoding.search == "scored"
    trials = trials if trials is not None else SCORED_TRIALS if scored else TRIALS

    def whole(settings: Settings) -> Settings:
        return settings if settings == start else with_floors_in_order(settings, decoding)

    def measure(settings: Settings, metric: str) -> float:
        return dev.score(aim.metric if metric == name else metric, whole(settings))

    def gain(new: Trial, old: Trial) -> float:
        return aim.sign * dev.rise(aim.metric, whole(new.settings), whole(old.settings))

    def worth_taking(new: Trial, old: Trial) -> bool:
        if gain(new, old) < STEP_GAIN:
            return False
        if any(limit.metric == CLEAN_EDIT_RATE for limit in aim.limits):
            return True
        more_edited = measure(new.settings, "edit_rate") - measure(start, "edit_rate")
        room = min(max(CLEAN_SHARE * more_edited, LEAST_CLEAN_ROOM), MOST_CLEAN_ROOM)
        most = max(measure(start, CLEAN_EDIT_RATE) + room, measure(old.settings, CLEAN_EDIT_RATE))
        return measure(new.settings, CLEAN_EDIT_RATE) <= most

    with reading_once(model):
        limits = [*aim.limits, *(_loosened(limit, dev, start) for limit in aim.usual)]
        limits.sort(key=lambda limit: limit.metric in (CLEAN_EDIT_RATE, "fluency_gap"))  # The dearest go last.
        # Without targets the aim is to edit the most within the limits, in which there is no luck.
        rules = [name] * (aim.sign < 0), scored, worth_taking if dev.has_targets else None
        leaders = []
        for trial in fit(start, lambda own: functools.partial(measure, own), name, limits, grid, trials, *rules):
            leaders.append(trial)
            show(trial)
        first, best = leaders[0], leaders[-1]
        if dev.has_targets and not first.excess and gain(best, first) < WHOLE_GAIN:
            best = first
    if missed := [limit.metric for limit in limits if limit.excess(best.scores[limit.metric])]:
        raise ValueError(f"no setting met the limit on {' and '.join(missed)}, so nothing is saved")
    settings = whole(best.settings)
    changed = {key: value for key, value in settings.items() if key not in start or value != start[key]}
    return Fitted(name, first.scores[name], best.scores[name], settings, changed, best.scores, len(dev.rows))


def _loosened(limit: Limit, dev: DevSet, start: Settings) -> Limit:
    """A limit that nobody asked for must not force a worse score, nor forbid what the targets do."""
    targets = score(dev.inputs, [row["target"] for row in dev.rows], dev.wanted, [limit.metric])[limit.metric]
    loosest = max if limit.at_most else min
    return limit._replace(value=loosest(limit.value, targets, dev.score(limit.metric, start)))


def _confirm(fitted: Fitted, dev: DevSet, aim: Aim) -> Fitted:
    """The same with its scores on the whole set, unless the settings are worse there and no limit called for them."""
    before, after = (dev.score(aim.metric, settings) for settings in ({}, fitted.settings))
    if aim.sign * (after - before) < 0 and not any(limit.excess(dev.score(limit.metric, {})) for limit in aim.limits):
        start = dataclasses.asdict(read_request(dev.items[0], {}, dev.editor.model.config).decoding)
        settings = {name: start[name] for name in fitted.settings}
        return Fitted(fitted.metric, before, before, settings, {}, {fitted.metric: fitted.before}, len(dev.rows))
    return fitted._replace(before=before, after=after, rows=len(dev.rows))
