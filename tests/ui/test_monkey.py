from monkey import Monkey


def test_a_short_run_of_the_monkey(user, tmp_path):
    monkey = Monkey(1, tmp_path)
    monkey.play(300)
    assert monkey.faults == []
