"""Chromium from the PATH, driven as a person would drive it: by what things are called."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By

from tests.support.servers import wait_for

SCREENS = {"desktop": (1280, 860), "phone": (390, 844)}
PLAIN_HOST = "kinfolk.test"
"""It leads to loopback, but a browser takes it for a host on the network, which is not secure."""
_QUIET = (
    "--headless",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--mute-audio",
    f"--host-resolver-rules=MAP {PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
_FIND = """
const [selector, name] = arguments;
const root = document.querySelector("dialog[open]") ?? document;
return [...root.querySelectorAll(selector)].find((element) =>
    (element.ariaLabel ?? element.textContent + (element.querySelector("img")?.alt ?? ""))
        .includes(name));
"""
_CENTRED = """
arguments[0].scrollIntoView({block: "center"});
return arguments[0].getBoundingClientRect();
"""
_POLLS = """
return performance.getEntriesByType("resource").filter((e) => e.name.endsWith(".now")).length;
"""


class Browser:
    def __init__(self):
        chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
        if not (chromium and chromedriver):
            pytest.skip("needs Debian's chromium and chromium-driver")
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for argument in (*_QUIET, *["--no-sandbox"] * (os.geteuid() == 0)):
            options.add_argument(argument)
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(chromedriver))
        self.look()

    def close(self):
        self.driver.quit()

    def look(self, width=1280, height=860, scheme="light"):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def open(self, url):
        self.driver.get(url)
        self.find("h1, .empty")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector, name=""):
        """Wait for an element, inside the open dialog if there is one."""
        return wait_for(lambda: self.run(_FIND, selector, name), f"{selector} {name!r}")

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def click(self, name, selector="button, a, label"):
        def clicked():
            try:
                element = self.find(selector, name)
                self.run('arguments[0].scrollIntoView({block: "center"})', element)
                element.click()
            except StaleElementReferenceException:
                return False
            return True

        wait_for(clicked, f"a click on {name!r}")

    def fill(self, **fields):
        """Type over what each field of that name holds."""
        for name, text in fields.items():
            self.find(f"[name={name}]").send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text)

    def double_click(self, name, selector="button, a, label"):
        """As slowly as a hand, so that the page has answered the first click before the second."""
        place = self.centre(self.find(selector, name))
        for count in (1, 2):
            for kind in ("mousePressed", "mouseReleased"):
                event = {"type": kind, "button": "left", "clickCount": count, **place}
                self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)
            self.settle()

    def centre(self, element):
        box = self.run(_CENTRED, element)
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def settle(self):
        """Wait until the page has twice asked afresh how things stand."""
        self.run("performance.clearResourceTimings()")
        wait_for(lambda: self.run(_POLLS) >= 2, "the page to poll")

    def shows_at_once(self, element):
        """Whether it is on the screen without scrolling."""
        box = self.run("return arguments[0].getBoundingClientRect()", element)
        return 0 <= box["top"] < box["bottom"] <= self.run("return innerHeight")

    def text(self, selector="body"):
        return self.run("return document.querySelector(arguments[0])?.textContent ?? ''", selector)

    def press(self, *keys):
        self.focused.send_keys(*keys)

    @property
    def focused(self):
        return self.driver.switch_to.active_element

    def sees(self, text):
        wait_for(lambda: text in self.run("return document.body.textContent"), f"the text {text!r}")

    def complaints(self):
        """Script errors and broken policies since the last call. A refused request is neither."""
        return [e["message"] for e in self.driver.get_log("browser") if e["source"] != "network"]

    def unnamed_controls(self):
        """The roles of the controls and pictures that a screen reader could not name."""
        nodes = self.driver.execute_cdp_cmd("Accessibility.getFullAXTree", {})["nodes"]
        roles = ("button", "link", "checkbox", "textbox", "combobox", "image")
        shown = [(n["role"]["value"], n.get("name", {})) for n in nodes if not n["ignored"]]
        return [role for role, name in shown if role in roles and not name.get("value")]
