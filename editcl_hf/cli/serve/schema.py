"""The shapes of a request and of its answer. They check a body's types, and they are the OpenAPI page."""

from typing import Annotated, Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, create_model

from ...text.decoding import Decoding
from . import limits

# Which member of a union a value is checked as, so that an error speaks of that one only.
TAGS = STRING, ARRAY, OBJECT = "<string>", "<array>", "<object>"


def _either(expected: str) -> Discriminator:
    def json_type(value: Any) -> str | None:
        if isinstance(value, str | list | tuple):
            return STRING if isinstance(value, str) else ARRAY
        return OBJECT if isinstance(value, dict | BaseModel) else None

    return Discriminator(json_type, custom_error_type="wrong_type", custom_error_message=f"Input should be {expected}")


Name = Annotated[str, Field(max_length=100)]
Length = Annotated[int, Field(ge=1, le=10**9)]
Offset = Annotated[int, Field(ge=0, le=10**9)]
Term = Annotated[str, Field(max_length=limits.TERM_CHARACTERS), Tag(STRING)]
Protected = Annotated[Term | Annotated[tuple[Offset, Offset], Tag(ARRAY)], _either("a string or [start, end]")]
Several = Annotated[list[Protected], Field(max_length=limits.TERMS, fail_fast=True), Tag(ARRAY)]
Protect = Annotated[Term | Several, _either("a string, or a list of strings and [start, end] pairs")]


def _decoding_settings() -> dict[str, Any]:
    """Each field of `Decoding`, so that a new setting is served too."""
    number = Annotated[float, Field(ge=-limits.SETTING, le=limits.SETTING)]
    whole = Annotated[int, Field(ge=-limits.SETTING, le=limits.SETTING)]
    bounded: dict[Any, Any] = {float: number, int: whole, str: Name, bool: bool}
    bounded |= {kind | None: shape for kind, shape in bounded.items()}
    own: dict[str, Any] = {
        "switches": dict[Name, bool],
        "max_iterations": Annotated[int, Field(ge=1, le=limits.ITERATIONS)],
    }
    return {name: ((own.get(name) or bounded[kind]) | None, None) for name, kind in get_type_hints(Decoding).items()}


_STRICT = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)
_Settings: Any = create_model("Settings", __config__=_STRICT, **_decoding_settings())


class Options(_Settings):
    mode: Name | None = Field(None, description="One of the modes that /health lists. The first is the default.")
    ratio: float | None = Field(None, description="The most of the characters to keep: above 0, and at most 1.")
    grade: Offset | None = Field(None, description="For simplify: the highest reading grade to leave, 2 to 12.")
    protect: Protect | None = Field(None, description="Literal strings, and [start, end] spans, to leave alone.")
    controls: dict[Name, Any] | None = Field(None, description="Values for the model's own controls.")
    max_chars: Length | None = None
    max_words: Length | None = None
    max_tokens: Length | None = Field(None, description="As the server's --count-with tokenizer counts them.")
    drop_sentences: bool | None = Field(None, description="Whole sentences may go, to reach a length.")
    query: str | None = Field(None, max_length=limits.QUERY_CHARACTERS, description="Which sentences to keep.")
    suggest: bool | None = Field(None, description="Also list the likely edits that were not made.")
    document: bool | None = Field(None, description="The text is Markdown: edit only its prose.")


class Input(Options):
    """A text in a list, with options of its own. Its `protect` and `controls` add to the request's."""

    text: str
    draft: str | None = Field(None, description="Editing starts from this, while the model reads `text`.")


Listed = Annotated[Annotated[str, Tag(STRING)] | Annotated[Input, Tag(OBJECT)], _either("a string or an object")]
Texts = Annotated[list[Listed], Field(fail_fast=True), Tag(ARRAY)]


class EditRequest(Options):
    """A text or a list of them, with options that hold for all."""

    text: Annotated[Annotated[str, Tag(STRING)] | Texts, _either("a string or a list")]
    draft: str | None = Field(None, description="For a single text: editing starts from this.")
    num_return_sequences: int | None = Field(None, ge=1, le=limits.CANDIDATES, description="Also give `candidates`.")
    return_steps: bool | None = Field(None, description="Also give each round's text, as `steps`.")


class Edit(BaseModel):
    op: Literal["delete", "insert", "replace"]
    start: int = Field(description="In the input's Unicode code points.")
    end: int
    text: str
    score: float = Field(description="The probability that the edit is safe.")
    kind: Literal["trim", "cut", "swap", "split"]
    move: int | None = Field(None, description="Shared by the two halves of a move.")


class Edited(BaseModel):
    edited_text: str
    edits: list[Edit]
    fits: bool = Field(description="Whether the ratio, grade or limit was reached.")
    iterations: int


class Candidate(Edited):
    score: float


class Step(BaseModel):
    repositioned: str
    filled: str


class Result(Edited):
    suggestions: list[Edit] | None = None
    candidates: list[Candidate] | None = None
    steps: list[Step] | None = None


class Health(BaseModel):
    status: Literal["ok"]
    modes: list[str] = Field(description="The first is the default.")
    queued: int = Field(description="Requests that are accepted and not yet answered.")


class Refusal(BaseModel):
    detail: str = Field(description="The cause.")
