"""How much one request may ask for. docs/serving.md lists these."""

from typing import NamedTuple

CANDIDATES = 8
ITERATIONS = 20
TERMS = 1000  # In one `protect`.
TERM_CHARACTERS = 100
COMPARISONS = 250_000  # Of terms with texts, in one request. Terms can overlap, so the texts' size is a poor bound.
QUERY_CHARACTERS = 1000
SETTING = 1000  # The size of any other number among the decoding settings.
HEADER_BYTES = 65_536
SPARE_CONNECTIONS = 512  # Beyond the queue's places.
QUEUED_FULL_REQUESTS = 10  # The queue holds the characters of this many of the largest requests.


class Limits(NamedTuple):
    """Those that have flags."""

    body_bytes: int = 1_000_000
    texts: int = 256
    characters: int = 100_000
    queue: int = 256
    seconds: float = 30
