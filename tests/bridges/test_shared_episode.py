import threading

import pytest

from errands.bridges.shared_episode import EpisodeUnavailable, share_episode
from errands.core.errors import InfrastructureError
from tests.support.bridges import CART, break_saving


def test_a_call_after_the_block_never_reaches_the_episode(episode):
    with share_episode(episode) as shared:
        shared.step([CART])
    with pytest.raises(EpisodeUnavailable, match="finished"):
        shared.step([CART])
    assert len(episode.ledger) == 1


def test_the_block_ends_only_after_a_call_that_is_under_way(episode):
    begun, release, order = threading.Event(), threading.Event(), []
    episode.on_entry = lambda entry: (begun.set(), release.wait(), order.append("saved"))
    with share_episode(episode) as shared:
        threading.Thread(target=shared.step, args=([CART],)).start()
        begun.wait()
        threading.Timer(0.05, release.set).start()
    assert order == ["saved"]


def test_a_fault_is_kept_from_the_agent_and_raised_for_the_owner(episode):
    break_saving(episode)
    told = []
    with pytest.raises(InfrastructureError, match="no space"), share_episode(episode) as shared:
        for _ in range(2):
            try:
                shared.step([CART])
            except EpisodeUnavailable as error:
                told.append(str(error))
    assert len(told) == 2
    assert "secret" not in "".join(told)
    assert len(episode.ledger) == 1
