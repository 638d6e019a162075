"""Makes the pictures in docs/images from the real window: xvfb-run python tests/screenshots.py"""

import os
import tempfile
from pathlib import Path

from driver import User
from fitscope.analysis.warming import warm_up
from fitscope.project.view import Tab
from fitscope.ui.look import look
from recipes import recipes

IMAGES = Path(__file__).parents[1] / "docs" / "images"
VIEWS = {
    "yes-or-no": {"tab": Tab.DIAGNOSTICS},
    "experiment": {"means": "feed", "against": "feed"},
    "repeated": {"against": "week", "by": "arm"},
    "forecast": {"ahead": 12, "enlarged": "fit"},
    "calibration": {"tab": Tab.PROFILER},
}


def take(user, name):
    for _ in range(3):  # nested layouts settle a level at a time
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


def worked_recipes(user):
    look().set_scheme("light")
    for name, (frame, options) in recipes().items():
        user.bring(frame, **options)
        user.session.look(**VIEWS.get(name, {}))
        if name == "calibration":
            user.wait()
            user.type("Target's value", "1.2")
        take(user, f"recipe-{name}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["FITSCOPE_HOME"] = home
        warm_up()
        person = User()
        look().set_scheme("light")
        tour(person)
        worked_recipes(person)
        person.leave()
