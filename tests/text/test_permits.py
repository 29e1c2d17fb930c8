"""Which single changes the rules allow. In each sentence ⟦old⟧ is a deletion and ⟦old|new⟧ a swap."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from editcl_hf.text.changes import Change
from editcl_hf.text.permits import permits
from editcl_hf.text.rules import RULES, find_rules
from editcl_hf.text.words import split_words


def allowed(marked, protect=(), guards=True):
    before, old, new, after = re.fullmatch(r"(.*)⟦(.*?)(?:\|([^|]*))?⟧(.*)", marked).groups("")
    words = split_words(before + old + after)
    inside = [i for i, word in enumerate(words) if len(before) <= word.start < len(before + old)]
    assert words[inside[-1]].end == len(before + old)
    return permits(find_rules(words, protect, guards), words, Change(inside[0], inside[-1] + 1, new))


# Each of these is refused by its rule alone.
REFUSED = {
    "quotations": [
        'She called it "a ⟦very⟧ bad idea" at once.',
        "She called it “an ⟦enormous|big⟧ mistake” at once.",
        "He said it was 'far ⟦too⟧ late' by then.",
        'He began, "We are ⟦really⟧ sorry about this.',
        'It was ⟦really⟧ our fault," he went on.',
    ],
    "citations": [
        "Bees dance (Frisch, 1967⟦; see also the review⟧) in the dark.",
        "Bees dance [3⟦, 4⟧] in the dark.",
        "Moss ⟦and Reyes⟧ (2004) found the same.",
        "Moss ⟦et al.⟧ found the same.",
        "The proof in ⟦[7]⟧ is short.",
    ],
    "references": [
        "Read rule 4 (a) ⟦(ii)⟧ first.",
        "Read section 12 ⟦(3)⟧ first.",
        "It is in ⟦paragraph|part⟧ 9 of the lease.",
        "It is on ⟦p.⟧ 9 of the lease.",
    ],
    "numbers": [
        "Add 5 ⟦mg⟧ each morning.",
        "It cost 2 ⟦million⟧ dollars.",
        "It fell to ⟦minus⟧ 8 overnight.",
        "Wait 5 ⟦to 10⟧ before you go.",
        "Bake for twenty ⟦minutes|hours⟧ in all.",
        "Keep it between 3 °C ⟦and 6 °C⟧ overnight.",
        "Rates rose 2 ⟦percentage⟧ points.",
    ],
    "maths": ["Let $y = m x ⟦+ c⟧ - d$ be the line.", r"Let \(u ⟦+ v⟧ \) be the sum.", "We found p ⟦<⟧ q in each."],
    "code": [
        "Run it with --force ⟦--quiet⟧ tonight.",
        r"Open D:\my ⟦old⟧ files\notes today.",
        "It returns a Pair<int⟦, long⟧, char> each time.",
        "Set ⟦max_size|size⟧ first.",
        "Open ⟦/etc/hosts|it⟧ first.",
    ],
    "placeholders": [
        "Hello {⟦name|title⟧}, welcome.",
        "Hello {{ user ⟦or guest⟧ }}, welcome.",
        "{% for item in ⟦sorted⟧ items %} Buy it.",
        "We found ⟦%s|some⟧ in the file.",
        "The ⟦<unk>|old⟧ ship sank.",
    ],
    "tags": [
        "See <a href=x.html ⟦title=more⟧ rel=next>it</a> today.",
        "Type <code>make ⟦clean⟧ all</code> today.",
        "It works <!-- check ⟦this|it⟧ again --> today.",
    ],
    "names": [
        "She joined the ⟦Royal⟧ Mail in spring.",
        "She left the Bank ⟦of England⟧ in spring.",
        "⟦Great⟧ Ormond Street is closed.",
        "He flew to the ⟦United Kingdom|country⟧ today.",
        "She works at the Department for Work ⟦and Pensions⟧ now.",
    ],
    "elements": [
        "The council⟦, which had <b>already⟧ met</b> agreed.",
        "The council had <b>met ⟦twice</b>⟧ and agreed.",
        "⟦<p>Sadly,⟧ the council agreed.",
        "The council agreed ⟦at last</em>⟧ and left.",
    ],
    "brackets": ["The ferry (an old ⟦boat) from the north⟧ was late."],
    "negations": [
        "The board did ⟦not⟧ approve it.",
        "The pills ⟦scarcely⟧ helped him.",
        "The team ⟦failed to⟧ find a leak.",
        "There is ⟦little⟧ hope of rain.",
        "⟦There is scant proof that⟧ the cream works.",
        "Do not dive ⟦without a guide⟧.",
        "He left ⟦without⟧ paying.",
    ],
    "idioms": ["It is not ⟦only⟧ cheap but also good.", "We saw ⟦a⟧ few birds."],
    "conditions": [
        "We will refund you ⟦if the seal is intact⟧.",
        "⟦Unless it rains,⟧ we play outside.",
        "The shop opens daily⟦, except on holidays⟧.",
        "You may⟦, provided that the owner agrees,⟧ keep a cat.",
        "Stir the sauce ⟦until it thickens⟧.",
    ],
    "bounds": [
        "⟦At least⟧ nine people came.",
        "It takes ⟦up to⟧ 3 days.",
        "It holds about ⟦200⟧ people.",
        "⟦Nearly all of⟧ the seats are taken.",
        "⟦About half of⟧ the seats are taken.",
        "⟦Only⟧ members can vote.",
        "You must be 18 ⟦or older⟧ to enter.",
    ],
    "hedges": [
        "He ⟦allegedly⟧ took the cash.",
        "⟦Apparently,⟧ the bridge is safe.",
        "The bridge is safe⟦, probably⟧.",
        "⟦It is possible that⟧ the bridge is safe.",
        "The cream ⟦seems to⟧ help.",
    ],
    "attributions": [
        "⟦According to his rival,⟧ the mayor lied.",
        "The mayor⟦, according to his rival,⟧ lied.",
        "The mayor lied⟦, his rivals claim⟧.",
        "⟦His rival says that⟧ the mayor lied.",
        "⟦In the buyer's view,⟧ the car was faulty.",
    ],
    "amounts": [
        "Revenue rose ⟦12% to⟧ $4.2 billion.",
        "Sales fell from 90 ⟦to 60⟧ last year.",
        "The rent is £90 ⟦a week⟧ here.",
    ],
    "complements": ["We will go if ⟦the sun shines⟧.", "According to ⟦the nurse,⟧ he slept."],
    "sentences": ["We won the cup⟦. Nice work⟧.", "We won the cup ⟦at last.⟧", "Stay in the U.S. ⟦It is safer⟧."],
    "lead_ins": ["Bring these things ⟦with you:⟧", "Bring the ⟦following⟧ things:", "Bring these⟦:|.⟧"],
    "splits": [
        "If it rains, we stay in⟦, and|.⟧ the match is off.",
        "When the bell rings, stand up⟦, and|.⟧ leave the room.",
        "We stay in⟦, unless|. Unless⟧ it is dry.",
        "The ferry (it was old⟦, and|.⟧ it leaked) sank.",
    ],
}


def test_every_rule_has_examples():
    assert list(REFUSED) == list(RULES)


@pytest.mark.parametrize(("rule", "marked"), [(rule, marked) for rule in REFUSED for marked in REFUSED[rule]])
def test_a_rule_refuses_what_breaks_it(rule, marked, monkeypatch):
    assert not allowed(marked)
    assert allowed(marked, guards=False)
    monkeypatch.setattr("editcl_hf.text.rules.RULES", {rule: RULES[rule]})
    assert not allowed(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "The ferry, ⟦an old boat⟧, sank.",
        "⟦Sadly⟧, the ferry sank.",
        "The ferry sank, ⟦sadly⟧.",
        "The ferry (⟦old⟧) sank.",
        "We went to ⟦talk⟧ to them.",
        "It is ⟦unable to|able to⟧ swim.",
        "It is ⟦sure to|unlikely to⟧ rain.",
        "⟦Few|A few⟧ people came.",
        "We saw a ⟦large number of|many⟧ birds.",
        "We go ⟦provided that|and⟧ it is dry.",
        "We go ⟦unless|if⟧ it is wet.",
        "It takes ⟦up to|over⟧ 3 days.",
        "It takes at ⟦least|most⟧ 3 days.",
        "It takes ⟦approximately|exactly⟧ 3 days.",
        "We saw ⟦several|three⟧ boats.",
        "He ⟦allegedly took|took⟧ it.",
        "They moved ⟦abroad|to France⟧ last year.",
        "It is a ⟦large|(big⟧ boat.",
        "The nurse left⟦, and|. She⟧ came back later.",
        "The dam broke⟦, which|. This⟧ flooded the town.",
        "The dam broke⟦, and is|. It's⟧ now a ruin.",
    ],
)
def test_a_change_that_breaks_the_text_or_its_sense_is_refused(marked):
    assert not allowed(marked)
    assert allowed(marked, guards=False)


@pytest.mark.parametrize(
    "marked",
    [
        'She left⟦, calling it "a very bad idea",⟧ at once.',
        'She ⟦stated|said⟧ that it was "a very bad idea".',
        "Bees dance ⟦(Frisch et al., 1967)⟧ in the dark.",
        "Moss and Reyes ⟦(2004)⟧ found the same.",
        "Pay the fee ⟦under rule 4 (a) (ii)⟧ today.",
        "Revenue rose ⟦12%⟧ to $4.2 billion.",
        "Revenue rose 12% ⟦to $4.2 billion⟧.",
        "It costs $5 ⟦in town⟧ and $8 here.",
        "The rent is £90 ⟦per|a⟧ week.",
        "She spoke ⟦at the Bank of England⟧ today.",
        "They met ⟦President⟧ Lincoln today.",
        "⟦Yesterday⟧ Ana left.",
        "⟦Numerous|many⟧ people left.",
        "Police Arrest Man After ⟦Very⟧ Long Chase",
        "The ferry⟦, which was not new,⟧ sank.",
        "The board did not approve the ⟦very⟧ costly plan.",
        "He left ⟦without a word⟧.",
        "They may carry it ⟦and not know⟧.",
        "Bring your forms ⟦(if you have any)⟧ along.",
        "We will refund you if the ⟦plastic⟧ seal is intact.",
        "We sell tents⟦, which we will refund if they leak⟧.",
        "The hall was full⟦, with at least 300 guests⟧.",
        "We talked ⟦about the weather⟧ for hours.",
        "⟦I think that⟧ the plan is good.",
        "⟦Please⟧ bring the following:",
        "We are ⟦unable to|cannot⟧ come.",
        "We waited ⟦in excess of|over⟧ an hour.",
        "We go ⟦provided that|if⟧ it is dry.",
        "⟦In the event that|if⟧ it rains, stay in.",
        "It takes ⟦approximately|about⟧ 3 days.",
        "It takes ⟦no more than|at most⟧ 3 days.",
        "We wrote ⟦concerning|about⟧ the rent.",
        "The light is ⟦insufficient|not enough⟧ here.",
        "It ⟦appears|seems⟧ to work.",
        "The dam broke⟦, and|.⟧ it flooded the town.",
        "The dam broke⟦, but|. But⟧ the town is dry.",
        "The dam broke⟦, and so it|. It⟧ flooded the town.",
        "The dam broke⟦, and|.⟧ we leave if it rains.",
    ],
)
def test_a_good_edit_is_allowed(marked):
    assert allowed(marked)


@pytest.mark.parametrize("guards", [False, True])
def test_protection_holds_with_or_without_guards(guards):
    assert not allowed("It is ⟦very⟧ old news.", [(6, 14)], guards)
    assert not allowed("It is very ⟦old|stale⟧ news.", [(6, 14)], guards)
    assert allowed("It is very old ⟦news|gossip⟧.", [(6, 14)], guards)


WHOLES = ['"so very old"', "rule 4 (a) (ii)", "25 mg", "$a + b$", "{{ user name }}", "(Moss et al., 2004)", "New York"]
PLAIN = ["the", "ferry", "was", "not", "if", "at least", "only", "said", "according to", ",", ";", "probably", "and"]


@settings(max_examples=150)
@given(
    parts=st.lists(st.sampled_from(PLAIN), max_size=6),
    whole=st.sampled_from(WHOLES),
    at=st.integers(0, 6),
    new=st.sampled_from(["", "big", "."]),
)
def test_no_permitted_change_takes_part_of_a_whole(parts, whole, at, new):
    text = " ".join(["we", *parts[:at], whole, *parts[at:], "left."])
    words, start = split_words(text), text.index(whole)
    rules, own = find_rules(words), {i for i, word in enumerate(words) if start <= word.start < start + len(whole)}
    for first in range(len(words)):
        for end in range(first + 1, len(words) + 1):
            if permits(rules, words, Change(first, end, new)):
                assert own & set(range(first, end)) in ([set()] if new else [set(), own])


@settings(max_examples=300)
@given(st.text(max_size=40) | st.lists(st.sampled_from([*PLAIN, *WHOLES, *"()[]\"'.:$", "5", "to"])).map(" ".join))
def test_each_scope_holds_its_word_and_lies_in_the_text(text):
    words = split_words(text)
    assert all(0 <= first <= i <= last < len(words) for i, (first, last) in enumerate(find_rules(words).scopes))
    plain = find_rules(words, guards=False)
    assert plain.scopes == [(i, i) for i in range(len(words))] and not plain.kept | plain.sealed | plain.verbatim


@pytest.mark.parametrize("guards", [True, False])
@pytest.mark.parametrize("text", ["⟦Thank you⟧", "😀 ⟦The committee decided⟧."])
def test_a_word_always_stays(text, guards):
    assert not allowed(text, guards=guards)
