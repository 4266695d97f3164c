"""A morning in a real browser, against a real server and real runs."""

import signal
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect
from support.browser import chromium
from support.history import typed
from support.project import FIX_PYTHON, QUICK_CHECK, answer, by_attempt, finish, wait_for

from loopwright.api import reading, working

HARD_CODED = "printf 'def add(a, b):\\n    if (a, b) == (2, 3):\\n        return 5\\n    return a - b\\n' > calc.py"
PATIENCE = 120_000


def test_a_person_goes_through_the_inbox(user, project, request):
    expect.set_options(timeout=PATIENCE)
    with chromium() as browser:
        journal = request.getfixturevalue("journal")

        def fix(maker):
            given = {"maker": f"cmd:{maker}", "checks": [QUICK_CHECK], "sandbox": {"write": [str(user.spy)]}}
            return working.fix(project.path, given)

        waits = f"cat > {user.spy}/prompt; until test -e {user.spy}/go; do sleep 0.2; done; {FIX_PYTHON}"
        held, asked = fix(HARD_CODED), fix(by_attempt(answer(blocked="Should it <b>add</b>?"), waits))
        server = project.start("ui")
        address = server.stdout.readline().strip()
        (listening,) = (each.laddr for each in psutil.Process(server.pid).net_connections("inet"))
        assert listening.ip == "127.0.0.1" and "cannot be used" in typed("ui", "--port", str(listening.port)).err

        page, requests, errors = browser.new_page(viewport={"width": 390, "height": 800}), [], []
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda sent: requests.append(sent))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))

        def press(name):
            page.get_by_role("button", name=name).press("Enter")

        def refresh():
            page.evaluate("refresh()")

        page.goto(address)
        expect(page.get_by_role("heading", level=1)).to_have_text("2 runs wait for you")
        assert "token" not in page.url
        page.keyboard.press("Tab")
        expect(page.get_by_role("link", name="Skip to content")).to_be_focused()
        page.get_by_role("link", name="Inbox").press("Enter")
        page.get_by_role("link", name=f"Review run {held.id}").press("Enter")
        expect(page.locator(".diff")).to_contain_text("return 5")
        page.wait_for_load_state()  # the text can be there before the style sheet and the script
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        press("Approve")
        expect(page.locator("#lead .state")).to_have_text("Verified")
        assert project.git("rev-parse", f"{journal.run(held.id).branch}^{{tree}}") == held.tree

        page.get_by_role("link", name="Inbox").press("Enter")
        page.get_by_role("link", name=f"Answer run {asked.id}").press("Enter")
        expect(page.locator("#lead")).to_contain_text("Should it <b>add</b>?")
        page.wait_for_load_state()
        words = "--yes, `add` $(it)"
        page.get_by_role("textbox").fill(words)
        journal.database.execute("UPDATE runs SET title = 'Renamed' WHERE id = ?", [asked.id])
        refresh()
        expect(page.get_by_role("heading", level=1)).to_have_text("Renamed")
        expect(page.get_by_role("textbox")).to_be_focused()
        journal.database.execute("UPDATE runs SET tree = base WHERE id = ?", [asked.id])
        refresh()
        page.get_by_role("link", name="Show it as it is now").press("Enter")
        expect(page.locator("#changed")).to_be_hidden()
        expect(page.get_by_role("textbox")).to_have_value(words)
        try:
            press("Send answer")
            wait_for(lambda: (user.spy / "prompt").exists() and words in (user.spy / "prompt").read_text(), 120)
            press("Stop")
            expect(page.locator("#lead .state")).to_have_text("Interrupted")
            press("Resume")
            expect(page.locator("#lead .state")).to_have_text("Running")
            assert errors == []
            assert {urlsplit(sent.url).netloc for sent in requests} == {urlsplit(address).netloc}
            token = address.partition("token=")[2]
            assert not any(token in sent.url + sent.headers.get("referer", "") for sent in requests[1:])

            server.send_signal(signal.SIGINT)
            ended = finish(server)
            assert (ended.code, token in ended.out + ended.err) == (0, False)
            expect(page.locator("#offline")).to_be_visible()
        finally:
            (user.spy / "go").touch()
    assert wait_for(lambda: reading.run(asked.id).outcome, 120) == "verified"
