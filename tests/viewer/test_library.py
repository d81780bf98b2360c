import threading

import pytest

from errands.viewer import latest
from errands.viewer.latest import Latest


def test_quick_work_is_done_once_for_each_change():
    stamps, made = [1], []
    value = Latest(lambda: made.append(stamps[-1]) or stamps[-1], lambda: stamps[-1])
    assert [value.get(), value.get()] == [1, 1]
    stamps.append(2)
    assert (value.get(), made) == (2, [1, 2])


def test_slow_work_never_holds_up_a_page_that_has_an_earlier_value(monkeypatch):
    monkeypatch.setattr(latest, "_QUICK", -1)
    stamps, may_end = [1], threading.Event()
    value = Latest(lambda: may_end.wait() and stamps[-1], lambda: stamps[-1])
    assert not value.is_ready(0)
    may_end.set()
    assert value.get() == 1
    may_end.clear()
    stamps.append(2)
    assert value.get() == 1
    may_end.set()
    assert value.fresh() == 2


def test_an_error_stands_until_something_changes():
    stamps = [0]
    value = Latest(lambda: 1 / stamps[-1], lambda: stamps[-1])
    with pytest.raises(ZeroDivisionError):
        value.get()
    stamps.append(1)
    assert value.get() == 1
