"""The default model on sentences whose meaning an edit easily breaks. A model wrote them, and their rules."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

CASES = list(map(json.loads, (Path(__file__).parent / "cases/meaning.jsonl").read_text("utf-8").splitlines()))


def passes(rules, output):
    """It must match `keep`, must not match `forbid`, and must match `then` if it matches `if`."""

    def has(pattern):
        return bool(re.search(pattern, output, re.IGNORECASE))

    return all(
        has(rule.get("keep", ""))
        and not has(rule.get("forbid", "(?!)"))
        and (not has(rule.get("if", "(?!)")) or has(rule["then"]))
        for rule in rules
    )


@pytest.fixture(scope="module")
def outputs(editor):
    return [result["edited_text"] for result in editor([{"text": case["text"]} | case["options"] for case in CASES])]


def test_each_sort_of_rule_can_fail():
    rules = [{"keep": "ferry"}, {"forbid": "late"}, {"if": "sank", "then": "allegedly"}]
    texts = ["The ferry allegedly sank.", "The boat left.", "The ferry was late.", "The ferry sank."]
    assert [passes(rules, text) for text in texts] == [True, False, False, False]


def test_the_meaning_survives_in_96_of_100(outputs):
    failed = [(case["kind"], out) for case, out in zip(CASES, outputs, strict=True) if not passes(case["rules"], out)]
    assert len(failed) <= 0.04 * len(CASES), failed
    assert max(Counter(kind for kind, _ in failed).values(), default=0) <= 2, failed


def test_most_are_edited_all_the_same(outputs):
    assert sum(out != case["text"] for case, out in zip(CASES, outputs, strict=True)) > 0.6 * len(CASES)
