"""Makes the pictures in docs/images from the real window: xvfb-run python tests/screenshots.py"""

import os
import tempfile
from pathlib import Path

from driver import User
from fitscope.analysis.warming import warm_up
from fitscope.ui.look import look

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def take(user, name):
    user.wait()
    assert user.window.grab().save(str(IMAGES / f"{name}.png"))


def tour(user):
    user.window.commands.saving.after_asking = lambda then: then()
    user.click("Diabetes")
    take(user, "lasso")
    user.run("try_all")
    take(user, "compare")
    user.run("sample", "glucose")
    take(user, "logistic")
    user.run("sample", "penguins")
    user.tab("Diagnostics")
    user.click("One row")
    take(user, "diagnostics")
    user.tab("Data")
    take(user, "data")
    look().set_scheme("dark")
    user.tab("Fit")
    take(user, "forest")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["FITSCOPE_HOME"] = home
        warm_up()
        person = User()
        look().set_scheme("light")
        tour(person)
        person.leave()
