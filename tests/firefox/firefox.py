"""Driving the page in a stock Firefox. That takes Selenium, since Playwright needs a build of its own."""

import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from desk import ROOT
from selenium import webdriver
from selenium.common.exceptions import ElementClickInterceptedException, StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

Found = TypeVar("Found")

SCREENSHOTS = ROOT / "target/firefox"
PASSING = [ElementClickInterceptedException, StaleElementReferenceException]
PREFERENCES = {
    # Firefox would otherwise look up its own services. It still knows localhost.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    # The presenter never stops swaying, which costs a browser with no GPU a whole core.
    "ui.prefersReducedMotion": 1,
}
REPORT_BREACHES = """() => addEventListener("securitypolicyviolation", (breach) => {
  console.error(`Content Security Policy: ${breach.violatedDirective}`);
})"""


def program(name: str) -> str:
    found = shutil.which(name)
    assert found, f"{name} is missing; run scripts/test-firefox"
    return found


class Firefox:
    """A browser with a profile of its own. A script error or a breach of the page's policy fails it when it closes."""

    def __init__(self, home: Path, width: int, height: int) -> None:
        options = webdriver.FirefoxOptions()
        options.binary_location = program(os.environ.get("FIREFOX", "firefox-esr"))
        options.add_argument("-headless")
        options.enable_bidi = True
        options.preferences.update(PREFERENCES)
        environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
        service = webdriver.FirefoxService(program("geckodriver"), env=environment, log_output=subprocess.STDOUT)
        self.driver = webdriver.Firefox(options, service)
        self.width = width
        self.faults: list[str] = []
        # A window cannot be as narrow as a phone.
        self.driver.browsing_context.set_viewport(self.driver.current_window_handle, {"width": width, "height": height})
        self.driver.script.add_preload_script(REPORT_BREACHES)
        self.driver.script.add_javascript_error_handler(lambda error: self.faults.append(error.text))
        self.driver.script.add_console_message_handler(
            lambda line: "Content Security Policy" in line.text and self.faults.append(line.text)
        )

    def close(self) -> None:
        self.driver.quit()
        assert not self.faults

    def until(self, check: Callable[[], Found], what: str) -> Found:
        wait = WebDriverWait(self.driver, 20, poll_frequency=0.1, ignored_exceptions=PASSING)
        return wait.until(lambda _: check(), what)

    def shown(self, selector: str, text: str = "") -> list[WebElement]:
        found = self.driver.find_elements(By.CSS_SELECTOR, selector)
        return [element for element in found if element.is_displayed() and text in element.text]

    def find(self, selector: str, text: str = "") -> WebElement:
        """Waits for a visible element that holds the text."""
        return self.until(lambda: self.shown(selector, text), f"no {selector} shows {text!r}")[0]

    def click(self, selector: str, text: str = "") -> None:
        """Keeps trying, since the page takes no clicks on what has only just appeared or moved."""
        self.until(lambda: self.find(selector, text).click() or True, f"{selector} takes no click")

    def look(self, name: str) -> None:
        """Leaves a screenshot, and checks that the page fits its width."""
        SCREENSHOTS.mkdir(exist_ok=True)
        self.driver.save_screenshot(SCREENSHOTS / f"{self.width}-{name}.png")
        assert self.driver.execute_script("return document.documentElement.scrollWidth") <= self.width, name
