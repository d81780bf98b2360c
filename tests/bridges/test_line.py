import threading

import pytest

from errands.bridges.line import LineDown, open_line
from errands.core.errors import InfrastructureError
from tests.support.bridges import CART, break_saving


def test_a_call_after_the_block_never_reaches_the_episode(episode):
    with open_line(episode) as line:
        line.step([CART])
    with pytest.raises(LineDown, match="finished"):
        line.step([CART])
    assert len(episode.ledger) == 1


def test_the_block_ends_only_after_a_call_that_is_under_way(episode):
    begun, release, order = threading.Event(), threading.Event(), []
    episode.on_entry = lambda entry: (begun.set(), release.wait(), order.append("saved"))
    with open_line(episode) as line:
        threading.Thread(target=line.step, args=([CART],)).start()
        begun.wait()
        threading.Timer(0.05, release.set).start()
    assert order == ["saved"]


def test_a_fault_is_kept_from_the_agent_and_raised_for_the_owner(episode):
    break_saving(episode)
    told = []
    with pytest.raises(InfrastructureError, match="no space"), open_line(episode) as line:
        for _ in range(2):
            try:
                line.step([CART])
            except LineDown as error:
                told.append(str(error))
    assert len(told) == 2
    assert "secret" not in "".join(told)
    assert len(episode.ledger) == 1
