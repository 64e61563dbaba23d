"""From a notice to an answerable card, and on to a confirmed ruling, in Chromium as a slow phone."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from link import Link
from meaning import desk_with_the_model, wait_until_indexed
from playwright.sync_api import BrowserContext, Page, expect, sync_playwright
from rig import Bench
from servers import Ours, eventually
from tables import row, table
from targets import Target

# isort: split
# Importing `servers` puts the browser tests' helpers on the path.
from browsing import PHONE, UNDO_MS, card, join, launch

CPU_SLOWDOWN = 4
# The page times itself, so that driving it adds nothing. Each time is taken once its frame is drawn.
STOPWATCH = """
const drawn = (then) => requestAnimationFrame(() => setTimeout(() => then(performance.now())));
const within = (start) => new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error("it did not happen in time")), 120_000);
  start(resolve);
});
window.answerable = within(function look(resolve) {
  const option = document.querySelector("form[data-stage=drafting] input[value=keep]:enabled");
  const canBePressed = option?.checkVisibility() && getComputedStyle(option).pointerEvents !== "none";
  if (canBePressed) setTimeout(() => resolve(performance.now()));
  else requestAnimationFrame(() => look(resolve));
});
window.confirmed = within((resolve) => {
  let pressedAt;
  const note = (event) => event.target.closest("[data-act=sign]") && (pressedAt = event.timeStamp);
  addEventListener("click", note, { capture: true });
  document.addEventListener("ruled", () => drawn((now) => resolve(now - pressedAt)));
});
"""


@dataclass
class Visit:
    answerable_ms: float
    confirmed_ms: float
    kilobytes: float


class Phone:
    def __init__(self, desk: Ours, link: Link, context: BrowserContext, hang_up: Callable[[], None]) -> None:
        self.desk, self.link, self.context, self.hang_up = desk, link, context, hang_up

    def join(self) -> None:
        with self.context.new_page() as page:
            join(page, self.desk.human.device_link().replace(self.desk.desk.url, self.link.url))

    def install(self) -> None:
        """Opens the desk, and stays until its worker is in place and all that it fetches has come."""
        with self.context.new_page() as page:
            page.goto(self.link.url)
            eventually(lambda: page.evaluate("navigator.serviceWorker.controller !== null"), seconds=60)
            eventually(self.is_link_quiet, seconds=60)

    def is_link_quiet(self) -> bool:
        before = self.link.down.carried
        time.sleep(1)
        return self.link.down.carried == before

    def new_tab(self, is_cold: bool) -> Page:
        page = self.context.new_page()
        browser = self.context.new_cdp_session(page)
        if is_cold:
            # The device's key stays, or it could not answer.
            kinds = "service_workers,cache_storage"
            browser.send("Storage.clearDataForOrigin", {"origin": self.link.url, "storageTypes": kinds})
            browser.send("Network.clearBrowserCache")
        page.add_init_script(f"{{{STOPWATCH}}}")
        browser.send("Emulation.setCPUThrottlingRate", {"rate": CPU_SLOWDOWN})
        return page

    def answer_a_notice(self, is_cold: bool) -> Visit:
        fork = self.desk.agent("fork.raise", **self.desk.corpus.fork())["fork"]
        wait_until_indexed(self.desk)
        self.hang_up()
        with self.new_tab(is_cold) as page:
            before = self.link.down.carried
            page.goto(f"{self.link.url}/fork/{fork['id']}", wait_until="commit")
            answerable = page.evaluate("answerable")
            kilobytes = (self.link.down.carried - before) / 1000
            # A reload would have started the page's clock again.
            assert page.evaluate("performance.getEntriesByType('navigation')[0].type") == "navigate"
            assert is_cold or page.evaluate("navigator.serviceWorker.controller !== null")
            card(page, fork).locator("input[value=keep]").tap()
            card(page, fork).locator("[data-act=sign]").tap()
            confirmed = page.evaluate("confirmed")
        assert self.desk.agent.get(fork)["ruling"]["choices"] == ["keep"]
        return Visit(answerable, confirmed, kilobytes)


def visits(bench: Bench, desk: Ours, link: Link, hang_up: Callable[[], None]) -> tuple[list[Visit], list[Visit]]:
    """Those with the page installed, and the cold ones."""
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, launch(playwright) as browser:
        # A phone animates on its GPU, where this browser would spend a whole core.
        phone = Phone(desk, link, browser.new_context(**PHONE, reduced_motion="reduce"), hang_up)
        phone.join()
        cold = [phone.answer_a_notice(is_cold=True) for _ in range(bench.size(3, 1))]
        phone.install()
        return [phone.answer_a_notice(is_cold=False) for _ in range(bench.size(9, 1))], cold


async def visit_a_desk(bench: Bench, rulings: int) -> tuple[list[Visit], list[Visit]]:
    desk, loop = await desk_with_the_model(bench, str(rulings), rulings), asyncio.get_running_loop()
    async with Link(desk.port) as link:

        def hang_up() -> None:
            asyncio.run_coroutine_threadsafe(link.hang_up(), loop).result(10)

        # Playwright blocks its thread, and the link needs this one.
        return await asyncio.to_thread(visits, bench, desk, link, hang_up)


async def measure(bench: Bench) -> None:
    columns = [column for rulings in bench.sizes for column in await visit_a_desk(bench, rulings)]
    opening = [median(visit.answerable_ms for visit in own) for own in columns]
    confirming = [median(visit.confirmed_ms for visit in own) for own in columns]
    table("On a slow phone", *(head for size in bench.sizes for head in [f"Installed, {size:,} rulings", "Cold"]))
    row("From a notice to an answerable card", *(f"{taken:,.0f} ms" for taken in opening))
    row("Fetched by then", *(f"{median(visit.kilobytes for visit in own):.0f} KB" for own in columns))
    row("From pressing Sign to the ruling confirmed", *(f"{taken:,.0f} ms" for taken in confirming))
    row("The same, less the wait for Undo", *(f"{taken - UNDO_MS:,.0f} ms" for taken in confirming))
    bench.figures[Target.NOTICE] = max(opening[::2]) / 1000
