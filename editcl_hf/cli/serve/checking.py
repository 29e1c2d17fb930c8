"""From a body's bytes to the editor's inputs. All that can be refused without the model is refused here."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fastapi import HTTPException
from pydantic import ValidationError

from ...search.requests import read_request
from ...text.protection import PREFIX, Protection
from ...text.results import Item
from ...text.settings import Settings
from .limits import COMPARISONS, Limits
from .schema import TAGS, EditRequest

FOR_A_WHOLE_CALL = ("num_return_sequences", "return_steps")
NOT_FOR_CALLERS = {
    "count_with": "it names a path, so only the server's --count-with sets it",
    "batch_size": "only the server's --batch-size sets it",
    **dict.fromkeys(FOR_A_WHOLE_CALL, "it holds for a whole request, and not for one text of a list"),
}
LONGEST_CAUSE = 1000  # characters. A cause can quote the caller.


class Order(NamedTuple):
    """A request that was found good. Each item has all its options, so it can share a call with anyone's."""

    items: list[Item]
    wishes: dict[str, Any]  # Orders share a call only if these are equal.
    single: bool


def size_of(item: Item) -> int:
    return len(item["text"]) + len(item.get("draft", ""))


def read_order(body: bytes, config: Settings, options: Mapping[str, Any], limits: Limits) -> Order:
    """`options` are the server's own, which go with every call."""
    try:
        shared = EditRequest.model_validate_json(body).model_dump(exclude_none=True)
    except ValidationError as error:
        raise _refusal(error) from None
    texts = shared.pop("text")
    wishes = {name: value for name in FOR_A_WHOLE_CALL if (value := shared.pop(name, None))}
    if single := isinstance(texts, str):
        texts = [texts]
    elif "draft" in shared:
        raise HTTPException(422, 'a draft belongs to one text: in a list, write {"text": ..., "draft": ...}')
    if len(texts) > limits.texts:
        raise HTTPException(413, f"the request has {len(texts):,} texts, and the limit is {limits.texts:,}")
    items = [_with_options(text, shared) for text in texts]
    if (size := sum(map(size_of, items))) > limits.characters:
        raise HTTPException(413, f"the request has {size:,} characters, and the limit is {limits.characters:,}")
    _limit_comparisons(items)
    # A bad option is refused even with nothing to edit.
    for number, item in enumerate(items or [shared | {"text": "", "protect": None}]):
        try:
            _check(item, wishes, config, options.get("count_with"), "the text" if single else "that text")
        except ValueError as error:
            place = "" if single or not items else f"text[{number}]: "
            raise HTTPException(422, f"{place}{error}"[:LONGEST_CAUSE]) from None
    return Order(items, wishes, single)


def _with_options(text: str | Item, shared: Item) -> Item:
    """As in a call of the pipeline, a text's `protect` and `controls` add to the shared ones, and the rest replace."""
    own: Item = {"text": text} if isinstance(text, str) else text
    item = shared | own
    if "protect" in item:
        given: list[Any] = [shared.get("protect", []), own.get("protect", [])]
        item["protect"] = [part for parts in given for part in ([parts] if isinstance(parts, str) else parts)]
    if "controls" in item:
        item["controls"] = shared.get("controls", {}) | own.get("controls", {})
    return item


def _limit_comparisons(items: list[Item]) -> None:
    """A glossary's terms are compared with the text wherever their prefix occurs, once for each length."""
    count = 0
    for item in (item for item in items if item.get("protect")):
        text = item["draft" if "draft" in item else "text"]
        for width, lengths in Protection.read(item["protect"]).glossary.lengths.items():
            count += sum(len(lengths.get(text[at : at + width], ())) for at in range(len(text) - width + 1))
        if count > COMPARISONS:
            cause = f"the strings in protect, or their first {PREFIX} characters, occur more than {COMPARISONS:,} times"
            raise HTTPException(413, f"{cause}, which is the limit")


def _check(item: Item, wishes: Mapping[str, Any], config: Settings, count_with: str | None, where: str) -> None:
    if "max_tokens" in item and count_with is None:
        raise ValueError("max_tokens needs a tokenizer, and this server was started without --count-with")
    if item.get("document") and wishes:
        raise ValueError(f"document gives one result, without {' or '.join(wishes)}")
    if len(item) > 1:  # A bare text has nothing more that could be wrong.
        read_request(item, {"count_with": count_with}, config, where)


def _refusal(error: ValidationError) -> HTTPException:
    """Names the first fault. The parser itself refuses bad UTF-8, half a surrogate pair and deep nesting."""
    fault = error.errors(include_url=False, include_input=False)[0]
    path, cause = [part for part in fault["loc"] if part not in TAGS], fault["msg"]
    if fault["type"] == "json_invalid":
        cause = fault["ctx"]["error"]
        hint = ". A \\u escape must be a whole character, and not half of a surrogate pair" * ("hex escape" in cause)
        return HTTPException(400, f"the body is not valid JSON in UTF-8: {cause}{hint}")
    if not path:
        return HTTPException(422, 'the body must be an object such as {"text": "..."}')
    if fault["type"] == "extra_forbidden":
        cause = NOT_FOR_CALLERS.get(str(path[-1]), "there is no such option; /docs lists them")
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part:.40}" for part in path).removeprefix(".")
    return HTTPException(422, f"{place}: {cause[0].lower()}{cause[1:]}")
