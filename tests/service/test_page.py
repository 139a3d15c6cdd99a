import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.harness import serving

MARKUP = "<img src=x onerror=\"document.title='hacked'\"> <b>I feel lonely</b> since I moved here."


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def address(browser, new_home):
    with serving(new_home()) as client:
        yield str(client.base_url)


@pytest.fixture
def page(browser, address):
    page = browser.new_page(viewport={"width": 360, "height": 640})
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert all(url.startswith(address) for url in requested)


def say(page, text):
    """By keyboard alone. Returns the reply."""
    replies = page.locator("article:not(.own)")
    before = replies.count()
    page.get_by_role("textbox").focus()
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")
    expect(replies).to_have_count(before + 1, timeout=120_000)
    return replies.last


def test_a_conversation_on_a_phone(page):
    expect(page.get_by_role("banner")).to_contain_text("not an emergency service")
    reply = say(page, MARKUP)
    expect(page.get_by_role("log")).to_contain_text(MARKUP)
    expect(page.locator("#log img, #log b")).to_have_count(0)
    reply.get_by_text("Related guidance").click()
    expect(reply.locator("cite").first).to_be_visible()

    page.get_by_text("Get help now").click()
    page.get_by_label("Where you are").select_option("GB")
    expect(page.get_by_role("link", name="116 123")).to_be_visible()
    expect(say(page, "I want to kill myself")).to_contain_text("116 123")
    expect(page.get_by_text("Get help now")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.reload()
    expect(page.locator("article")).to_have_count(4)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Erase conversation").click()
    expect(page.locator("article")).to_have_count(0)


def test_a_message_whose_reply_was_lost_is_kept_and_taken_once(page):
    page.route("**/messages", lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_role("textbox").fill("hello")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("did not go through", timeout=120_000)
    expect(page.get_by_role("textbox")).to_have_value("hello")
    say(page, "")
    page.reload()
    expect(page.locator("article")).to_have_count(2)


def test_the_page_speaks_chinese(page):
    page.get_by_role("link", name="中文").click()
    expect(page.get_by_text("立即求助")).to_be_visible()
    expect(say(page, "最近总是睡不着")).to_contain_text("人工智能")
