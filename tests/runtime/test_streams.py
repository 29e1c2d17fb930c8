import copy
import itertools
import json
import pickle
import weakref

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from editcl_hf.runtime.streams import CHUNK_CHARACTERS, LazyList, in_chunks

USES = [
    *(len, bool, repr, list, sorted, json.dumps, copy.copy, copy.deepcopy),
    lambda x: json.dumps(x, indent=1),
    lambda x: pickle.loads(pickle.dumps(x)),
    lambda x: pa.array(x).to_pylist(),
    lambda x: isinstance(x, list),
    lambda x: (x[-1:], [*reversed(x)]),
    lambda x: [0] + x,
    lambda x: x + x,
    lambda x: [0, 1, 2] == x,  # noqa: SIM300
    lambda x: x != [],
    lambda x: 2 in x,
    lambda x: x.append(7),
    lambda x: x.sort(reverse=True),
    lambda x: next(iter(x), None),
    lambda x: [(a, b) for a in x for b in x],
]


@given(st.integers(0, 6), st.integers(1, 3), st.lists(st.sampled_from(USES), max_size=3))
def test_a_lazy_list_is_a_list_to_any_use(length, ahead, uses):
    lazy, plain = LazyList.of(iter(range(length)), ahead), list(range(length))
    for use in uses:
        assert use(lazy) == use(plain)
    assert lazy == plain


def test_a_loop_keeps_nothing_that_it_has_passed():
    class Thing:
        pass

    alive = weakref.WeakSet()
    for thing in LazyList.of((Thing() for _ in range(1000)), 4):
        alive.add(thing)
        assert len(alive) < 100


def test_a_stream_that_failed_does_not_seem_to_have_ended():
    lazy = LazyList.of((1 // n for n in (2, 1, 0)), 1)
    for use in (list, len, list):
        with pytest.raises(ZeroDivisionError):
            use(lazy)
    assert list(itertools.islice(lazy, 2)) == [0, 1]


def test_chunks_grow_and_long_texts_end_them_early():
    assert [len(chunk) for chunk in in_chunks("a" * 25, 2, 8, len)] == [2, 4, 8, 8, 3]
    assert [len(chunk) for chunk in in_chunks([CHUNK_CHARACTERS // 2] * 5, 8, 8, int)] == [2, 2, 1]
