"""Timing contenders in turn, so that a busy spell of the machine slows them all alike."""

import time
from collections.abc import Callable, Container, Mapping

from harness.results import LIMIT, OURS

Action = Callable[[], object]

ROUNDS = 9
SECONDS_PER_TURN = 0.01
FAR_BEHIND = 3


def wait_until_idle() -> None:
    """The last contender's threads may spin for a tenth of a second."""
    for _ in range(200):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.0005:
            return


def seconds_per_call(action: Action) -> float:
    action()  # The last contender left its own data in the caches.
    calls, batch, start = 0, 1, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS_PER_TURN:
        for _ in range(batch):
            action()
        calls += batch
        batch = 1 + calls // 4
    return elapsed / calls


def take_turns(
    actions: Mapping[str, Action],
    limit: Callable[[], float] | None = None,
    rounds: int = ROUNDS,
    kept: Container[str] = (OURS,),
) -> dict[str, list[float]]:
    """Seconds per call in each round. One not `kept` drops out after two, if far behind the best."""
    times: dict[str, list[float]] = {name: [] for name in actions}
    limits = []
    for number in range(rounds):
        for name, own in times.items():
            wait_until_idle()
            own.append(seconds_per_call(actions[name]))
        if limit:
            wait_until_idle()
            limits.append(limit())
        if number == 1:
            best = min(max(own) for name, own in times.items() if name not in kept)
            times = {
                k: own for k, own in times.items() if k in kept or min(own) < FAR_BEHIND * best
            }
    return {**times, LIMIT: limits} if limit else times
