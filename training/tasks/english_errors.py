"""Write pairs for the correction recipe: clean sentences with errors made in them, and the sentences as they were.

python training/tasks/english_errors.py data/jfleg data/sentences/*.txt --output data/made/errors.jsonl

The errors are those that JFLEG's training part corrects, made about as often as it does, and slips of spelling and of
inflection. They go into that part's own corrected sentences too.
"""

import argparse
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from editcl_hf.data import load_corpus
from editcl_hf.data.text_files import read_lines

WORDS = re.compile(r"\w+(?:['’-]\w+)*|\S")
Errors = dict[str, list[tuple[str, float]]]  # For a right word: what is written in its place, and how often.

MISSPELT, MISINFLECTED = 0.07, 0.04  # The share of the longer words.
SOUND_ALIKE = [
    *(pair for vowels in ("ae", "ei", "ou", "ao", "iy", "ia") for pair in (tuple(vowels), tuple(vowels[::-1]))),
    *(("c", "s"), ("s", "c"), ("ie", "ei"), ("ei", "ie"), ("ph", "f"), ("ti", "si"), ("l", "r"), ("ea", "e")),
]
ENDINGS = [("ies", "y"), ("s", ""), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"), ("ly", ""), ("", "s")]


def learn_errors(pairs: Iterable[tuple[str, str]]) -> Errors:
    """From corrections of one word: it was left out, replaced, or had another before it."""
    seen, made = Counter[str](), Counter[tuple[str, str]]()
    for source, target in pairs:
        wrong, right = WORDS.findall(source), WORDS.findall(target)
        seen.update(right)
        for change, i, j, start, end in SequenceMatcher(None, wrong, right, autojunk=False).get_opcodes():
            if change != "equal" and end - start == 1 and j - i <= 2:
                made[right[start], " ".join(wrong[i:j])] += 1
            elif change == "delete" and j - i == 1 and start < len(right):
                made[right[start], f"{wrong[i]} {right[start]}"] += 1
    errors: Errors = defaultdict(list)
    for (word, error), count in made.items():
        if count > 1:  # What only one of the four editors changed may be taste.
            errors[word].append((error, count / (seen[word] + 20)))
    return errors


def misspell(word: str, rng: random.Random) -> str:
    at, chance = rng.randrange(1, len(word) - 1), rng.random()
    sounds = [(found.span(), new) for old, new in SOUND_ALIKE for found in re.finditer(f"(?<=.){old}", word)]
    if chance < 0.35 and sounds:
        (start, end), new = rng.choice(sounds)
        return word[:start] + new + word[end:]
    if chance < 0.55 and (double := re.search(r"(.)\1", word)):
        return word[: double.start()] + word[double.start() + 1 :]
    dropped, doubled = word[:at] + word[at + 1 :], word[: at + 1] + word[at:]
    return rng.choice([dropped, dropped, doubled, word[:at] + word[at + 1] + word[at] + word[at + 2 :]])


def misinflect(word: str, known: set[str], rng: random.Random) -> str:
    forms = (word.removesuffix(old) + new for old, new in ENDINGS if word.endswith(old))
    return rng.choice([form for form in forms if form in known] or [word])


def spoil(sentence: str, errors: Errors, known: set[str], rng: random.Random) -> str:
    def spoil_word(found: re.Match[str]) -> str:
        word, chance = found[0], rng.random()
        for error, share in errors.get(word, ()):
            if (chance := chance - share) < 0:
                return error
        if not (word.isalpha() and len(word) > 3) or (found.start() and not word.islower()):
            return word
        if chance < MISSPELT * min(1.5, (len(word) - 3) / 4):
            return misspell(word, rng)
        if rng.random() < MISINFLECTED:
            return misinflect(word, known, rng)
        return word.lower() if rng.random() < 0.08 else word

    return re.sub(r" +(?=[ ,.;:?!])", "", WORDS.sub(spoil_word, sentence)).strip()


def make_pairs(real: Sequence[tuple[str, str]], clean: Sequence[str], count: int, seed: int) -> list[dict[str, str]]:
    """A third are made from the real targets, and the rest from the `clean` sentences that are short and plain."""
    rng, errors = random.Random(seed), learn_errors(real)
    known = {word for sentence in clean for word in WORDS.findall(sentence)}
    plain = [text for text in clean if re.fullmatch(r"[A-Z][a-z ,'I]{30,130}[.?]", text)]
    if not plain:
        raise ValueError("no sentence is short and plain enough: give files with one English sentence a line")
    rng.shuffle(plain)
    targets = [plain[i % len(plain)] if i % 3 else rng.choice(real)[1] for i in range(count)]
    return [{"source": spoil(target, errors, known, rng), "target": target} for target in targets]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jfleg", help="JFLEG's folder")
    parser.add_argument("sentences", nargs="+", help="files of clean English, a sentence a line")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--count", type=int, default=12000)
    args = parser.parse_args()
    real = [(row["source"], row["target"]) for row in load_corpus("jfleg", args.jfleg, "train")]
    pairs = make_pairs(real, [line for file in args.sentences for line in read_lines(file)], args.count, seed=1)
    args.output.parent.mkdir(parents=True, exist_ok=True)
    args.output.write_text("".join(json.dumps(pair) + "\n" for pair in pairs), encoding="utf-8")


if __name__ == "__main__":
    main()
