"""Values that travel without a pickle arrive as a pickle would have brought them."""

import pickle
import random
from collections import OrderedDict

import job_dispatcher as jd

LEAVES = (0, -1, 2**63 - 1, -(2**63), 2**63, -0.0, float("inf"), True, False, None, 1j)
TEXTS = ("", "é\0𝄞", "\ud800", "x" * 70_000, b"", b"\xff", bytearray(b"a"))


def echo(*args, **kwargs):
    return args, kwargs


def any_value(rng, depth):
    if not depth or rng.random() < 0.4:
        return rng.choice(rng.choice((LEAVES, LEAVES[:4], TEXTS[:2], TEXTS)))
    items = [any_value(rng, depth - 1) for _ in range(rng.choice((0, 1, 2, 3)))]
    if depth == 1:
        items *= rng.choice((1, 1, 1, 32, 33))
    kind = rng.choice((list, tuple, dict, dict, OrderedDict))
    return kind(items if kind in (list, tuple) else reversed(list(enumerate(items))))


def test_random_values_keep_their_types_and_order():
    rng = random.Random(3)
    calls = [((any_value(rng, 3),), {"named": any_value(rng, 2)}) for _ in range(1_000)]
    with jd.ProcessPool(1) as pool:
        futures = [pool.submit(echo, *args, **kwargs) for args, kwargs in calls]
        for future, call in zip(futures, calls, strict=True):
            assert repr(future.result()) == repr(pickle.loads(pickle.dumps(call)))


def test_shared_and_circular_containers_stay_so():
    shared, circle = [1], []
    circle.append(circle)
    with jd.ProcessPool(1) as pool:
        (first,), named = pool.submit(echo, shared, again=shared).result()
        (ring,), _ = pool.submit(echo, circle).result()
    assert first is named["again"]
    assert ring[0] is ring
