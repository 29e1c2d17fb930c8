"""How much harm each deletion does to a sentence's grammar, by rules over its dependency tree.

A harm runs from 0, for none, to 1. A deletion does harm in two ways: it *prunes* a phrase that its head needs, or it
removes a head and leaves *orphans*, none of which can take its place. Roles and tags are those of spaCy's English
models.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from editcl_hf.words_editcl import STOPS, is_mark, split_words

SUBJECTS = {"nsubj", "nsubjpass", "csubj", "csubjpass", "expl"}
AUXILIARIES = {"aux", "auxpass"}
COMPLEMENTS = {"dobj", "attr", "acomp", "oprd", "ccomp", "xcomp"}
PREMODIFIERS = {"det", "predet", "poss", "amod", "compound", "nummod", "nmod", "quantmod"}
NOUN_ROLES = SUBJECTS | {"dobj", "pobj", "attr", "appos", "conj", "dative", "oprd", "npadvmod"}
# The harm of pruning a phrase, where its role alone decides. Other phrases are optional.
PRUNED = {
    **dict.fromkeys(("pobj", "pcomp", "attr", "acomp", "case"), 1.0),
    **dict.fromkeys(("dobj", "oprd", "ccomp", "neg"), 0.9),
    **dict.fromkeys(("xcomp", "prt"), 0.7),
    **dict.fromkeys(("nummod", "dative", "agent"), 0.25),
    "compound": 0.1,
}
# The harm of orphaning a modifier, which a reader then attaches to something else. Other orphans do full harm.
STRAYED = {"prep": 0.2, "advmod": 0.3, "npadvmod": 0.3, "advcl": 0.3, "agent": 0.4, "acl": 0.4, "relcl": 0.5}
BE = {"be", "is", "are", "was", "were", "been", "being", "am"}
HAVE = {"has", "have", "had"}
# Words that say little without the phrase after them.
LIGHT = {"one", "some", "most", "many", "part", "number", "kind", "type", "those", "lot", "series", "such", "due"}
PARTITIVE = {"of", "as", "including"}  # What follows these can stand for the noun before them.
# Participles that are also past tenses, beside those in -ed.
PAST = {"met", "made", "said", "won", "held", "found", "left", "led", "lost", "built", "told", "sent", "set", "had"}


class Token(NamedTuple):
    start: int
    head: int  # A token's number. A root is its own head.
    role: str
    tag: str


@dataclass(eq=False)
class Node:
    slot: int  # From 1.
    text: str
    role: str = "punct"
    tag: str = ""
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)  # Without punctuation.

    def having(self, *roles: str) -> list["Node"]:
        return [child for child in self.children if child.role in roles]

    def beside(self, *roles: str) -> list["Node"]:
        """Its parent's children in these roles."""
        return self.parent.having(*roles) if self.parent else []

    def span(self) -> tuple[int, int]:
        spans = [(self.slot, self.slot), *(child.span() for child in self.children)]
        return min(first for first, _ in spans), max(last for _, last in spans)

    @property
    def is_verb(self) -> bool:
        return self.tag.startswith(("VB", "MD"))


def word_tree(text: str, tokens: Sequence[Token]) -> list[Node]:
    """The tree over the model's words. A word of several tokens acts as the one that is nearest the root."""
    words = split_words(text)
    nodes = [Node(slot, word.text.lower()) for slot, word in enumerate(words, 1)]
    owners = (np.searchsorted([word.start for word in words], [token.start for token in tokens], "right") - 1).clip(0)

    def depth(number: int) -> int:
        return 0 if tokens[number].head == number else 1 + depth(tokens[number].head)

    for number in sorted(range(len(tokens)), key=depth):
        node, token = nodes[owners[number]], tokens[number]
        if node.tag or token.tag == "_SP":
            continue
        node.role, node.tag = "punct" if is_mark(node.text) else token.role, token.tag
        if (parent := nodes[owners[token.head]]) is not node:
            node.parent = parent
    for node in nodes:
        if node.parent and node.role != "punct":
            node.parent.children.append(node)
    return nodes


class Cut(NamedTuple):
    """The deletion of every slot between two."""

    left: int
    right: int

    def takes(self, node: Node) -> bool:
        return self.left < node.slot < self.right

    def kept(self, nodes: Sequence[Node]) -> list[Node]:
        return [node for node in nodes if not self.takes(node)]

    def orphans(self, top: Node) -> Iterator[Node]:
        for child in top.children:
            yield from self.orphans(child) if self.takes(child) else [child]

    def harm(self, top: Node) -> float:
        """Of deleting `top`, whose own head survives."""
        orphans = list(self.orphans(top))
        if not orphans:
            return self.pruning(top)
        options = [max(self.pruning(top) if top.parent else 1.0, *(STRAYED.get(o.role, 1.0) for o in orphans))]
        for heir in orphans:
            if (harm := self.promotion(top, heir)) < 1:
                options.append(max([harm, *(self.adoption(top, heir, o) for o in orphans if o is not heir)]))
        return min(options)

    def pruning(self, node: Node) -> float:
        head, role = node.parent, node.role
        if head is None:
            return 0.0
        if role in SUBJECTS or role in AUXILIARIES:
            return self.pruning_from_verb(node, head)
        if role in ("det", "poss", "mark") and head.role == "conj" and head.beside(role):
            return 0.1  # The first conjunct's serves both.
        if role in ("det", "poss"):
            return 0.7 if head.tag == "NN" or self.kept(head.having("amod")) and head.tag == "NNP" else 0.15
        if role == "mark" or node.tag in ("WRB", "WP$"):
            return 0.0 if node.text == "that" and head.role == "ccomp" else 0.9
        if role == "cc":
            return 0.8 if self.kept(head.having("conj")) else 0.0
        if role == "conj":
            needed = self.kept(head.having("cc", "preconj")) or (head.parent and head.parent.text == "between")
            return 1.0 if needed else 0.6 if head.role == "conj" and not head.beside("cc") else 0.0
        if role in ("prep", "relcl", "acl"):
            if head.text in LIGHT or head.tag in ("JJS", "DT"):
                return 0.7
            if head.is_verb and not self.kept(head.having("prep", "agent", *COMPLEMENTS)):
                return 1.0 if head.text in BE else 0.4
            return 0.2 if node.text == "of" else 0.0
        return 0.0 if node.tag in ("WDT", "WP") and role == "dobj" else PRUNED.get(role, 0.0)

    def pruning_from_verb(self, node: Node, verb: Node) -> float:
        subjects, helpers = self.kept(verb.having(*SUBJECTS)), self.kept(verb.having(*AUXILIARIES))
        participle = verb.tag == "VBG" or bool(verb.having("auxpass"))
        if verb.role in ("relcl", "advcl") and participle and not subjects and not helpers:
            return 0.1  # "A house [that was] built in May."
        if node.role in SUBJECTS:
            return 0.2 if verb.role == "conj" and self.kept(verb.beside("cc")) else 1.0
        if node.text in HAVE and len(verb.having(*AUXILIARIES)) == 1:
            return 0.1 if verb.text.endswith("ed") or verb.text in PAST else 1.0
        return 0.7 if node.tag == "MD" and not helpers else 1.0

    def promotion(self, top: Node, heir: Node) -> float:
        """The harm of letting an orphan stand where `top` stood."""
        subjects = self.kept(heir.having(*SUBJECTS))
        if heir.role == "conj":
            joined = self.kept(heir.beside("cc"))
            if joined and top.role != "conj":
                return 1.0
            if top.role == "conj" and not (joined or self.kept(top.beside("cc")) or heir.having("cc")):
                return 0.7  # "Red, [white and] blue."
            if not (top.is_verb and heir.is_verb):
                return 0.1 if top.tag[:2] == heir.tag[:2] else 0.4
            shared = self.kept(top.having(*SUBJECTS))
            if top.having(*SUBJECTS) and bool(shared) == bool(subjects):
                return 1.0 if shared or top.role != "conj" else 0.3
            lost = any(map(self.takes, top.having(*AUXILIARIES))) and not heir.having(*AUXILIARIES)
            doubled = self.kept(top.having(*AUXILIARIES)) and (heir.having(*AUXILIARIES) or heir.tag != top.tag)
            return 0.9 if doubled or (lost and heir.tag in ("VB", "VBN", "VBG")) else 0.0
        if heir.is_verb and subjects and top.role in ("ROOT", "ccomp"):  # "[He said that] it rained."
            finite = heir.tag in ("VBD", "VBZ", "VBP", "MD") or any(a.tag != "TO" for a in heir.having(*AUXILIARIES))
            bound = any(c.role == "mark" or c.tag.startswith("W") for c in self.kept(heir.children))
            return 0.0 if finite and not bound and not subjects[0].tag.startswith("W") else 1.0
        if top.role == "relcl" and top.text in BE and heir.role in ("attr", "acomp", "prep"):
            return 0.1  # "Oslo, [which is] the capital."
        if top.role in NOUN_ROLES and not top.is_verb:  # "[A number of] people."
            if heir.role == "appos" or (heir.role == "pobj" and heir.parent and heir.parent.text in PARTITIVE):
                return 0.15
            if heir.role == "pobj" or (heir.role in ("compound", "nummod") and heir.slot == self.left):
                return 0.4
        return 0.2 if top.role == "pcomp" and heir.role == "dobj" else 1.0  # "Without [holding] a vote."

    def adoption(self, top: Node, heir: Node, orphan: Node) -> float:
        """The harm of leaving another orphan to the heir."""
        before = orphan.slot < heir.slot
        if heir.role == "conj" and (orphan.role == "cc" or (before and orphan.role in SUBJECTS | AUXILIARIES)):
            return 0.0
        if heir.role == "conj" and orphan.role in STRAYED:
            return 0.1
        if before and orphan.role in PREMODIFIERS and not heir.is_verb:
            doubled = orphan.role in ("det", "poss") and self.kept(heir.having("det", "poss"))
            return 1.0 if doubled else 0.1 if heir.role == "conj" else 0.4
        if orphan.role in ("cc", "conj", "appos") or (heir.role == "conj" and orphan.role == "mark"):
            return 0.3
        return STRAYED.get(orphan.role, 1.0)


def _punctuation_harms(nodes: Sequence[Node]) -> np.ndarray:
    slots = np.arange(len(nodes) + 2)
    harms = np.zeros((len(slots), len(slots)))

    def taken(slot: int) -> np.ndarray:
        return (slots[:, None] < slot) & (slot < slots)

    def is_comma(slot: int) -> bool:
        return 0 < slot <= len(nodes) and nodes[slot - 1].text == ","

    roots = [node for node in nodes if node.role == "ROOT"]
    for first, second in zip(roots, roots[1:], strict=False):  # Two sentences run together.
        for node in nodes[first.slot : second.slot]:
            if node.text in STOPS:
                harms = np.maximum(harms, 0.9 * (taken(node.slot) & ~taken(first.slot) & ~taken(second.slot)))
    for node in nodes:
        if node.parent is None or node.role == "punct":
            continue
        before, after = (end + step for end, step in zip(node.span(), (-1, 1), strict=True))
        if node.parent.role in SUBJECTS and node.parent.slot < before and is_comma(before) and is_comma(after):
            # One comma of a pair is left between a subject and its verb.
            harms = np.maximum(harms, 0.6 * ((taken(before) != taken(after)) & ~taken(node.parent.slot)))
        if node.role in ("conj", "appos") and is_comma(before):
            harms = np.maximum(harms, 0.6 * (taken(before) & ~taken(node.slot) & ~taken(node.parent.slot)))
    return harms


def label(text: str, tokens: Sequence[Token]) -> tuple[list[int], np.ndarray]:
    """Each word's parent, which is 0 for a root, and the harm of deleting all between slots i and j at `[i, j]`."""
    nodes = word_tree(text, tokens)
    harms = _punctuation_harms(nodes)
    for left in range(len(nodes)):
        tops: list[Node] = []
        for node in nodes[left:]:
            cut = Cut(left, node.slot + 1)
            tops = [top for top in tops if top.parent is not node]
            if node.role != "punct" and not (node.parent and cut.takes(node.parent)):
                tops.append(node)
            harms[cut] = max([harms[cut], *map(cut.harm, tops)])
    return [node.parent.slot if node.parent else 0 for node in nodes], harms
