"""The random operators: their distributions, and what decides their values."""

import numpy as np
import pytest
from program import DEVICES
from scipy import stats
from test_new_shapes import model_from, session_of

COUNT = 20_000
MODEL = model_from(
    f"""(float[N] x, float[1, 3] logits) => (uniform, like, normal, other, coin, choice) {{
    uniform = RandomUniform<shape = [{COUNT}], low = -1.0, high = 3.0, seed = 2.0>()
    like = RandomUniformLike<dtype = 10>(x)
    normal = RandomNormalLike<mean = 1.0, scale = 0.5>(x)
    other = RandomNormal<shape = [{COUNT}]>()
    coin = Bernoulli<dtype = 9>(x)
    choice = Multinomial<sample_size = {COUNT}>(logits) }}"""
)
FEEDS = {"x": np.full(COUNT, 0.2, "f4"), "logits": np.log(np.float32([[1, 3, 4]]))}


def threefry(key, counter):
    """The first word, for a counter of arrays."""
    keys = np.uint32([*key, key[0] ^ key[1] ^ 0x1BD11BDA])[:, None]
    a, b = counter[0] + keys[0], counter[1] + keys[1]
    for group in range(5):
        for bits in [(13, 15, 26, 6), (17, 29, 16, 24)][group % 2]:
            a = a + b
            b = (b << bits | b >> (32 - bits)) ^ a
        a, b = a + keys[(group + 1) % 3], b + keys[(group + 2) % 3] + (group + 1)
    return a


def key_of(*parts):
    state = 0
    for part in parts:
        state = (state + part + 0x9E3779B97F4A7C15) % 2**64
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
        state ^= state >> 31
    return [state % 2**32, state >> 32]


def test_the_bits_are_threefrys():
    assert threefry([0, 0], np.zeros((2, 1), "u4")) == 0x6B200159  # Random123's known answer.
    session = session_of(MODEL, seed=7)
    for run in range(2):
        counter = [np.arange(COUNT, dtype="u4"), np.float32([2]).view("u4")]
        expected = (threefry(key_of(0, run, 0), counter) >> 8) / 2**24 * 4 - 1
        np.testing.assert_array_equal(session.run(None, FEEDS)[0], expected)


def test_the_sessions_seed_is_for_the_nodes_that_have_none():
    first, again, other = (session_of(MODEL, seed=seed).run(None, FEEDS) for seed in (7, 7, 8))
    assert all(map(np.array_equal, first, again))
    assert list(map(np.array_equal, first, other)) == [True] + [False] * 5


def test_each_has_its_distribution():
    uniform, like, normal, other, coin, choice = session_of(MODEL).run(None, FEEDS)
    assert stats.kstest(uniform, stats.uniform(-1, 4).cdf).pvalue > 1e-3
    assert stats.kstest(like.astype("f8"), stats.uniform().cdf).pvalue > 1e-3
    assert like.max() < 1
    assert stats.kstest(normal, stats.norm(1, 0.5).cdf).pvalue > 1e-3
    assert stats.pearsonr(normal, other).pvalue > 1e-3
    assert stats.binomtest(coin.sum(), COUNT, 0.2).pvalue > 1e-3
    assert stats.chisquare(np.bincount(choice[0]), COUNT * np.array([1, 3, 4]) / 8).pvalue > 1e-3


@pytest.mark.parametrize("device", DEVICES[1:])
def test_a_gpu_gives_the_same_values(device):
    model = model_from(
        "(float[N] x) => (a, b) { a = RandomUniformLike(x) b = RandomNormalLike(x) }"
    )
    feeds = {"x": FEEDS["x"][:999]}
    uniform, normal = session_of(model, device, strict=True).run(None, feeds)
    expected = session_of(model).run(None, feeds)
    np.testing.assert_array_equal(uniform, expected[0])
    np.testing.assert_allclose(normal, expected[1], atol=1e-5)


def test_each_trip_of_a_loop_draws_anew():
    model = model_from(
        """(int64 n) => (rows) { rows = Loop<body = trip(int64 i, bool go) => (bool on, float[4] row) {
        on = Identity(go) row = RandomUniform<shape = [4]>() }>(n, "") }"""
    )
    (rows,) = session_of(model).run(None, {"n": np.array(5)})
    assert len(np.unique(rows)) == 20
