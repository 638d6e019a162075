import threading

from driver import until
from monkey import Monkey


def test_a_short_run_of_the_monkey(user, tmp_path):
    monkey = Monkey(1, tmp_path)
    monkey.play(300)
    assert monkey.faults == []


def test_a_window_at_rest_hands_memory_back(user, monkeypatch):
    monkeypatch.setattr("fitscope.memory.hand_back", (asked := threading.Event()).set)
    user.run("sample", "diabetes")
    until(asked.is_set, seconds=30)
