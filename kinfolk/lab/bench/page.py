"""The page's first load in a real browser, and the commands, after a year of use."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

from selenium import webdriver

from kinfolk.errors import UnavailableError
from kinfolk.lab.bench.ageing import add_a_year
from kinfolk.lab.bench.builds import KINFOLK, Install
from kinfolk.lab.bench.commands import clock_s
from kinfolk.lab.bench.delays import start_s
from kinfolk.lab.bench.figures import Figure
from kinfolk.lab.bench.setup import Setup

_COMMANDS = "people", "samples", "history", "identify PHOTO", "undo"
_NEW = "just enrolled"
_LOADED = """
const done = arguments[0];
const look = () => {
  const shown = [...document.images].filter((i) => i.getBoundingClientRect().top < innerHeight);
  const isDrawn = document.querySelector("h1") && !document.querySelector(".loading");
  if (isDrawn && shown.every((image) => image.complete)) done(performance.now());
  else setTimeout(look, 5);
};
look();
"""
_ARGUMENTS = (
    "--headless",
    "--window-size=1280,860",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


def first_loads(setup: Setup) -> Iterator[Figure]:
    """Each figure is the median of its rounds, beside that of a home with no history."""
    rounds = range(max(1, round(setup.seconds / 5)))
    with ExitStack() as stack:
        browser = stack.enter_context(_browser())
        old, new = homes = [stack.enter_context(setup.own.install()) for _ in range(2)]
        with old.household(setup.footage.networks) as household:
            add_a_year(household)
            person_id = household.people[0].id
        sizes_mb = [home.home.store_file.stat().st_size / 1e6 for home in homes]
        yield Figure("the store's size", sizes_mb[0], "MB", _NEW, sizes_mb[1])
        starts_s = [median(start_s(setup, home) for _ in rounds) for home in homes]
        yield Figure("from `run` to watching", starts_s[0], "s", _NEW, starts_s[1])
        with old.daemon(), new.daemon(), ExitStack() as pages:
            urls = [_serve(home, pages) for home in homes]
            views = {"Now": "now", "People": "people", "History": "history"}
            for view, route in (views | {"a person": f"people/{person_id}"}).items():
                own, other = (
                    median(_load_ms(browser, f"{url}#{route}") for _ in (*rounds, *rounds))
                    for url in urls
                )
                yield Figure(f"first load of the page: {view}", own, "ms", _NEW, other)
        for line in _COMMANDS:
            own = median(clock_s(line, setup, old) for _ in rounds)
            if line == "undo":  # The other home has nothing to undo.
                yield Figure(f"`{line}`", own, "s")
            else:
                other = median(clock_s(line, setup, new) for _ in rounds)
                yield Figure(f"`{line}`", own, "s", _NEW, other)


def _browser() -> webdriver.Chrome:
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        raise UnavailableError("Loading the page needs Debian's chromium and chromium-driver.")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    as_root = ["--no-sandbox"] * (os.geteuid() == 0)
    for argument in (*_ARGUMENTS, *as_root):
        options.add_argument(argument)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def _serve(install: Install, stack: ExitStack) -> str:
    """Return the address that `kinfolk ui` prints."""
    command = [*KINFOLK, "ui", "--no-browser", "--port=0", "--json"]
    process = subprocess.Popen(
        command, env=install.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    stack.callback(stack.enter_context(process).terminate)
    if not (process.stdout and (line := process.stdout.readline())):
        raise UnavailableError("`kinfolk ui` did not start.")
    return str(json.loads(line)["url"])


def _load_ms(browser: webdriver.Chrome, url: str) -> float:
    """With an empty cache, until the view is drawn with the pictures that are in the window."""
    browser.execute_cdp_cmd("Network.clearBrowserCache", {})
    browser.get(url)
    loaded_ms = float(browser.execute_async_script(_LOADED))
    browser.get("about:blank")
    time.sleep(0.2)  # What the page had asked for may still be under way.
    return loaded_ms
