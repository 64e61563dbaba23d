"""Attachments, forms and comments on lines, in the page."""

import base64
import hashlib

import pytest
from browsing import PHONE, axe_findings, card, catch_up, decide, join, overflows_sideways, pick, press_sign, words
from desk import ROOT, b64, eventually
from playwright.sync_api import expect

DEMO = ROOT / "crates/forkdesk/src/cli/demo"
CARDS, TABLE, DIFF = ((DEMO / name).read_bytes() for name in ["cards.png", "table.png", "timeout.diff"])
PLAN = "# Move orders\n\n1. Copy them in **one** transaction.\n2. Compare the totals.\n3. Drop the old table.\n"
FORM = {
    "type": "object",
    "required": ["seconds", "regions"],
    "properties": {
        "seconds": {"type": "integer", "title": "Seconds", "minimum": 1, "maximum": 60},
        "by": {"type": "string", "format": "date", "title": "By when"},
        "retries": {"type": "boolean", "title": "Retry", "default": True},
        "regions": {"type": "array", "items": {"enum": ["eu", "us"]}, "minItems": 1},
        "owners": {"type": "array", "title": "Owners", "items": {"type": "string"}},
    },
}


def file(name, content, media_type="text/plain"):
    return {"name": name, "media_type": media_type, "data": b64(content)}


def plan(text):
    return {"tool": "ExitPlanMode", "input": {"plan": text}}


def comment(page, line, text):
    line.click()
    page.get_by_role("textbox", name="Your comment").fill(text)
    page.get_by_role("button", name="Keep it", exact=True).click()


def paste(field, content):
    script = """(field, data) => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([Uint8Array.from(atob(data), (each) => each.charCodeAt(0))], "image.png"));
        field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    }"""
    field.evaluate(script, base64.b64encode(content).decode())


@pytest.fixture
def phone(desk, new_page):
    phone = new_page(**PHONE)
    join(phone, desk.human.device_link())
    return phone


def test_two_screenshots_are_compared_on_a_phone_and_answered_with_a_third(phone, agent):
    fetched = []
    phone.on("request", lambda request: "attachment" in request.url and fetched.append(request.url))
    above = agent.ask("Which comes first?", context="A line.\n\n" * 12)
    options = [
        {"label": name, "text": "", "attachments": [file(f"{name}.png", png)]}
        for name, png in [("cards", CARDS), ("table", TABLE)]
    ]
    fork = agent.ask("Which layout?", options=options)
    pictures = card(phone, fork).locator(".picture")
    expect(pictures).to_have_count(2)
    height = card(phone, fork).bounding_box()["height"]
    expect(card(phone, above).get_by_role("button", name="Attach a file")).to_be_hidden()
    assert fetched == []

    pictures.first.scroll_into_view_if_needed()
    expect(card(phone, fork).locator(".filled")).to_have_count(2)
    left, right = (picture.bounding_box() for picture in pictures.all())
    assert left["y"] == right["y"] and left["x"] < right["x"]
    assert card(phone, fork).bounding_box()["height"] == height
    pictures.last.tap()
    enlarged = phone.locator("#zoom img")
    eventually(lambda: enlarged.evaluate("(image) => image.naturalWidth") == 640)
    enlarged.tap()
    assert enlarged.bounding_box()["width"] > 700
    phone.locator("#zoom").get_by_role("button", name="Close").tap()
    expect(card(phone, fork).locator("input:checked")).to_have_count(0)

    pick(phone, fork, "cards")
    words(phone, fork).focus()
    third = CARDS + b"with a change"
    for content in TABLE, third:
        paste(words(phone, fork), content)
    card(phone, fork).get_by_role("button", name="Remove image.png").tap()
    expect(card(phone, fork).locator(".enclosed li")).to_have_text(["image-2.pngRemove"])
    expect(card(phone, fork).get_by_text("Draft saved")).to_be_visible()
    assert not overflows_sideways(phone) and axe_findings(phone) == []
    phone.reload()
    press_sign(phone, fork)
    ruling = agent.ruling(fork)
    assert (ruling["choices"], [each["hash"] for each in ruling["attachments"]]) == (
        ["cards"],
        [b64(hashlib.sha256(third).digest())],
    )


def test_a_diff_is_coloured_and_markup_stays_text_whatever_it_is_called(page, agent):
    svg = b"<svg xmlns='http://www.w3.org/2000/svg' onload='document.title=1'><script>document.title=1</script></svg>"
    files = [
        file("timeout.diff", DIFF),
        file("logo.svg", svg, "image/svg+xml"),
        file("page.png", b"<h1>Big</h1>", "image/png"),
    ]
    fork = agent.ask("Land it?", context="```python\nreturn 'text'\n```", attachments=files)
    shown = card(page, fork)
    expect(shown.locator(".prose .code-keyword")).to_have_text("return")
    expect(shown.locator(".changed-file > summary")).to_have_text(
        ["src/upstream.rs +3 \u22121", "gateway.toml +1 \u22120"]
    )
    expect(shown.locator("ins .code-keyword").first).to_have_text("let")
    shown.locator(".file").last.scroll_into_view_if_needed()
    expect(shown.locator(".lines").nth(1)).to_have_text(svg.decode())
    expect(shown.locator(".lines").last).to_have_text("<h1>Big</h1>")
    expect(shown.locator("svg, h1, img, script")).to_have_count(0)
    with page.expect_download() as download:
        shown.get_by_role("button", name="Download").nth(1).click()
    assert download.value.path().read_bytes() == svg

    comment(page, shown.locator("ins").last, "Make it 10.")
    shown.get_by_role("button", name="Send as a remark").click()
    [made] = eventually(lambda: agent.get(fork)["remarks"])[0]["comments"]
    assert made == {
        "on": "timeout.diff",
        "line": 18,
        "words": "Make it 10.",
        "quote": "+timeout_seconds = 30",
        "at": "gateway.toml:5",
    }
    expect(shown.locator(".signed-comment")).to_have_count(1)
    expect(shown.locator(".draft-comment")).to_have_count(0)
    expect(shown.locator(".prose .code-keyword")).to_have_text("return")


def test_comments_on_a_plan_are_shared_by_devices_follow_a_revision_and_come_back_beside_the_next(page, phone, agent):
    fork = agent.ask("Approve a plan", action=plan(PLAN), source={"session": "s1"})
    comment(phone, card(phone, fork).get_by_text("Drop the old table.", exact=True), "Keep it a month.")
    expect(card(page, fork).locator(".prose .draft-comment")).to_have_text("Keep it a month.")
    card(page, fork).get_by_text("one", exact=True).dblclick()
    page.get_by_role("button", name="Comment on this passage").click()
    page.keyboard.type("Use batches.")
    page.keyboard.press("Control+Enter")
    card(page, fork).locator(".invitation").press("Enter")
    for key in ["ArrowDown", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    page.keyboard.type("And the counts.")
    page.keyboard.press("Escape")
    expect(card(phone, fork).locator(".prose .draft-comment")).to_have_count(3)
    assert agent.get(fork)["remarks"] == []

    revised = PLAN.replace("2. Compare the totals.\n", "").replace("# Move orders", "# Move orders\n\nFirst back up.")
    agent("fork.revise", id=fork["id"], action=plan(revised))
    catch_up(page)
    acknowledge = card(page, fork).locator("[data-act=acknowledge]")
    eventually(lambda: acknowledge.is_hidden() or acknowledge.click())
    pick(page, fork, "deny")
    press_sign(page, fork)
    ruling = agent.ruling(fork)
    assert [(each["line"], each["quote"], each["words"]) for each in ruling["comments"]] == [
        (5, "one", "Use batches."),
        (6, "3. Drop the old table.", "Keep it a month."),
    ]
    assert ruling["words"] == "On “Compare the totals.”: And the counts."

    again = agent.ask(
        "Approve a plan", action=plan(revised.replace("Drop the old", "Rename the old")), source={"session": "s1"}
    )
    changes = card(phone, again).locator(".since-read")
    expect(changes.locator("ins")).to_have_text("3. Rename the old table.")
    expect(changes.locator("ins + .earlier-comment")).to_contain_text("Keep it a month.")
    assert not overflows_sideways(phone) and axe_findings(phone) == []


def test_a_comment_follows_its_line_in_a_file_that_was_never_in_view(page, phone, agent):
    fork = agent.ask("Is this log fine?", attachments=[file("run.log", b"one\ntwo\n")])
    comment(page, card(page, fork).locator("[data-line='2']"), "Why two?")
    expect(card(phone, fork).locator(".draft-comment").first).to_contain_text("Why two?")
    page.close()
    phone.add_init_script("IntersectionObserver.prototype.observe = () => {}")
    agent("fork.revise", id=fork["id"], attachments=[file("run.log", b"zero\none\ntwo\n")])
    phone.reload()
    acknowledge = card(phone, fork).locator("[data-act=acknowledge]")
    expect(acknowledge).to_be_visible()
    eventually(lambda: acknowledge.is_hidden() or acknowledge.click())
    press_sign(phone, fork)
    assert [(each["line"], each["words"]) for each in agent.ruling(fork)["comments"]] == [(3, "Why two?")]


def test_a_comment_on_an_edits_old_line_quotes_it_as_it_was_written(page, agent):
    edit = {"tool": "Edit", "input": {"file_path": "a.py", "old_string": "wait = 30", "new_string": "wait = 3"}}
    fork = agent.ask("Edit a.py", action=edit)
    comment(page, card(page, fork).locator("del[data-line]"), "Keep this.")
    decide(page, fork, "deny")
    [said] = agent.ruling(fork)["comments"]
    assert (said["quote"], said["at"]) == ("wait = 30", "line 1 of the old text")


def test_a_form_is_checked_as_the_desk_checks_it_and_keeps_its_draft(page, agent):
    fork = agent.ask("How should it be set?", options=[], form=FORM)
    shown = card(page, fork)
    expect(shown.locator("[data-field] .option-label")).to_have_text(
        ["Seconds", "By when", "Retry", "regions", "Owners"]
    )
    shown.get_by_label("Seconds").fill("61")
    shown.locator("[data-act=sign]").click()
    expect(shown.locator(".value .problem")).to_have_text(
        ["This must be at least 1 and at most 60.", "", "", "This must have at least 1 item.", ""]
    )
    expect(shown.get_by_label("Seconds")).to_be_focused()
    shown.get_by_label("Seconds").fill("45")
    shown.get_by_label("By when").fill("2027-01-31")
    shown.get_by_label("us", exact=True).check()
    shown.get_by_label("Owners").fill("ops\n\nbilling")
    assert axe_findings(page) == []
    page.reload()
    expect(shown.get_by_label("Owners")).to_have_value("ops\n\nbilling")
    press_sign(page, fork)
    values = {"seconds": 45, "by": "2027-01-31", "retries": True, "regions": ["us"], "owners": ["ops", "billing"]}
    assert agent.ruling(fork)["values"] == values


def test_an_instruction_takes_a_file_and_waits_for_it(desk, page, agent):
    agent("session.report", session="s1", harness="claude-code", doing={"state": "working"})
    page.goto(desk.human.sessions()[0]["url"])
    held = []
    page.route("**/attachment.upload", lambda route: held.append(route))
    page.get_by_label("An instruction for this session").fill("Make it look like this.")
    page.locator("#tell input[type=file]").set_input_files(DEMO / "cards.png")
    page.get_by_role("button", name="Sign and send").click()
    expect(page.locator("#toast")).to_contain_text("still on its way")
    eventually(lambda: page.wait_for_timeout(20) or held)[0].continue_()
    expect(page.get_by_role("button", name="Remove cards.png")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="Remove cards.png")).to_be_visible()
    page.get_by_role("button", name="Sign and send").click()
    expect(page.locator(".instruction .file-name")).to_have_text("cards.png")
    expect(page.locator(".enclosed li")).to_have_count(0)
    assert [each["attachments"][0]["size"] for each in desk.human.sessions()[0]["instructions"]] == [len(CARDS)]


def test_an_answer_as_before_gives_the_earlier_words_or_values(desk, agent, page):
    form = {"properties": {"seconds": {"type": "integer"}}}
    for title, asked, answer in [
        ("What is the release called?", {}, {"words": "Heron"}),
        ("Which timeout suits the checkout?", {"form": form}, {"values": {"seconds": 45}}),
    ]:
        desk.human.rule(agent("fork.raise", title=title, **asked)["fork"], **answer)
        again = agent("fork.raise", title=title, **asked)["fork"]
        card(page, again).get_by_role("button", name="Answer as before").click()
        press_sign(page, again)
        assert answer.items() <= agent.ruling(again).items()


def test_words_never_send_a_forms_defaults_and_a_change_of_mind_starts_from_its_values(desk, page, agent):
    fields = {
        "wipe": {"type": "boolean", "title": "Wipe", "default": True},
        "at": {"type": "string", "format": "date-time"},
    }
    fork = agent.ask("Wipe the database?", options=[], form={"properties": fields})
    page.goto(f"{desk.url}/fork/{fork['id']}")
    shown = card(page, fork)
    words(page, fork).fill("No, do not.")
    expect(shown.locator("[data-act=sign]")).to_have_text("Sign my words, without the form")
    press_sign(page, fork)
    assert "values" not in agent.ruling(fork)

    words(page, fork).fill("Do it after all.")
    shown.get_by_role("button", name="Send the form too").click()
    shown.locator("[type=datetime-local]").fill("2027-02-01T10:30")
    press_sign(page, fork)
    values = eventually(lambda: agent.get(fork)["ruling"].get("values"))
    assert values["wipe"] is True
    expect(shown.locator(".filled-in dt")).to_contain_text(["Wipe"])
    shown.get_by_label("Wipe", exact=True).uncheck()
    press_sign(page, fork)
    eventually(lambda: agent.get(fork)["ruling"]["values"] == {**values, "wipe": False})


def test_a_file_that_fails_holds_up_the_ruling_until_it_is_retried_or_removed(page, agent):
    fork = agent.ask("Which?")
    shown, held = card(page, fork), []
    page.route("**/attachment.upload", lambda route: held.append(route))

    def attach(name):
        shown.locator("input[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": name.encode()})
        return eventually(lambda: page.wait_for_timeout(20) or (held and held.pop()))

    attach("slow.txt")
    expect(shown.get_by_role("progressbar")).to_be_visible()
    shown.get_by_role("button", name="Cancel slow.txt").click()
    attach("lost.txt").fulfill(status=503, json={"error": {"code": "unavailable", "message": "It is busy."}})
    words(page, fork).fill("See the file.")
    shown.locator("[data-act=sign]").click()
    expect(shown.locator(".status")).to_have_text("A file is not attached. Retry or remove it.")
    expect(shown.locator(".enclosed .problem")).to_contain_text("It is busy.")
    page.unroute("**/attachment.upload")
    shown.get_by_role("button", name="Retry lost.txt").click()
    expect(shown.locator(".enclosed li")).to_have_text(["lost.txtRemove"])
    press_sign(page, fork)
    assert [each["name"] for each in agent.ruling(fork)["attachments"]] == ["lost.txt"]


def test_a_replaced_file_shows_what_changed_and_a_long_log_stays_in_its_box(desk, phone, agent):
    log = file("run.log", b"".join(b"\x1b[32mstep\x1b[0m %d\n" % number for number in range(1, 1001)))
    fork = agent.ask("Merge?", attachments=[file("a.diff", DIFF), file("a.png", CARDS), file("a.txt", b"Short."), log])
    said = {"on": "a.diff", "line": 18, "words": "Make it 10."}
    desk.human("fork.remark", id=fork["id"], shown=fork["shown"], comments=[said])
    revised = [file("a.diff", DIFF.replace(b"= 30", b"= 99")), file("a.png", TABLE), *fork["attachments"][2:]]
    agent("fork.revise", id=fork["id"], attachments=revised)
    phone.goto(f"{desk.url}/fork/{fork['id']}")
    changes = card(phone, fork).locator(".changes")
    expect(changes.locator("ins:has(+ .earlier-comment)")).to_have_text("+timeout_seconds = 99")
    expect(changes.locator(".picture")).to_have_count(1)

    short, long = (card(phone, fork).locator(".file", has_text=name) for name in ["a.txt", "run.log"])
    for frame in short, long:
        frame.scroll_into_view_if_needed()
        expect(frame).to_contain_class("filled")
    expect(short.locator(".unfold")).to_be_hidden()
    long.get_by_role("button", name="Show more of it").tap()
    long.get_by_role("button", name="Go to the end").tap()
    assert long.bounding_box()["height"] < PHONE["viewport"]["height"]
    long.scroll_into_view_if_needed()
    expect(long.get_by_text("step 1000", exact=True)).to_be_in_viewport()
