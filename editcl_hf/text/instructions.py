"""Telling the sentences that ask something of the reader from those that only inform. In doubt, one asks."""

import re

from .words import FUNCTION_WORDS

_VERBS = frozenset(
    """act add address adopt aim allow analyse analyze answer apply ask assess assume avoid base be begin break bring
    calculate call categorise categorize check choose cite clarify classify click close compare complete compose compute
    condense confirm consider contact continue convert copy correct count create cut debug decide decline define delete
    describe determine discuss do draft edit end ensure enter estimate evaluate exclude explain extract fill find finish
    fix focus follow format generate get give go help highlight identify ignore imagine implement include indicate
    insert install keep label leave let limit list look maintain make mark mention name note number offer omit open
    order outline output paraphrase pay pick place prefer prepare present preserve press pretend print produce proofread
    propose provide put quote rank rate read recommend refer refrain refuse rely remember remove repeat rephrase replace
    reply report respond return review revise rewrite run save say select send set show simplify skip solve sort speak
    specify start state stay stick stop suggest summarise summarize suppose take tell think translate treat try turn
    update use verify wait work wrap write""".split()  # noqa: SIM905
)
_OBJECTS = frozenset("the a an this these those it them me us your each every all any both".split())  # noqa: SIM905
# These open a statement, though an object's first word can follow them.
_OPENERS = FUNCTION_WORDS | frozenset(
    """above across against almost along amid among around behind below beneath beside between beyond despite earlier
    elsewhere eventually given half hence inside instead just later like meanwhile moreover near nevertheless next off
    often once out outside over overall perhaps soon still therefore through throughout thus today tomorrow toward under
    unless unlike up upon within without yesterday i me them us""".split()  # noqa: SIM905
)
_NOT_AFTER_A_COMMAND = frozenset("of is are was were has have had can could will would may might".split())  # noqa: SIM905
_QUESTION = re.compile(r"\?\W*$")
_ADDRESS = re.compile(
    r"\b(?:please|you (?:must|should|shall|need|have to|may|are|will|can|cannot)|you['’](?:re|ll)"
    r"|your (?:task|job|goal|role)|i (?:want|need|would like)|i['’]d like"
    r"|(?:answer|reply|response|output|summary|assistant)s? (?:must|should|needs?|has to|have to))\b"
    r"|^\W*(?:never|always|don['’]t|(?:instructions?|task|question|q|rules?|system)\W*:)"
)
_CLAUSE = re.compile(
    r"(?:^[\W\d]*|(?P<pause>[,;:]) +)(?:(?:first|then|next|now|also|just|only|and|but|so|otherwise|\w+ly),? +)*"
    r"(?P<verb>[a-z]+)(?![\w'’-])(?=\W*(?P<next>[\w'’]*))"
)
# After one of these, the main clause follows a comma: "If you are unsure, say so."
_PREAMBLE = re.compile(
    r"\W*(?:if|when(?:ever)?|unless|where|once|before|after|to|for|in|as|at|from|with|based|given|while|\w+ing)\b"
)


def is_question(sentence: str) -> bool:
    return bool(_QUESTION.search(sentence[-20:]))


def is_instruction(sentence: str) -> bool:
    """A command, or a statement of what the reader is or must do.

    >>> [is_instruction(s) for s in ("If unsure, say so.", "Tighten the bolts.", "Use of the hall is free.")]
    [True, True, False]
    """
    lower = sentence.lower()
    if _ADDRESS.search(lower):
        return True
    for clause in _CLAUSE.finditer(lower):
        verb, following = clause["verb"], clause["next"]
        if clause["pause"] == "," and not _PREAMBLE.match(lower):
            continue
        if verb in _VERBS and following not in _NOT_AFTER_A_COMMAND and not re.fullmatch(r"\w{2,}[^e]ed", following):
            return True
        if following in _OBJECTS and verb not in _OPENERS and not re.search(r"(?:[^s]s|[^e]ed|ing|ly)$", verb):
            return True
    return False
