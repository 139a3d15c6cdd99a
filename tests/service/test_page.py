import pytest
from playwright.sync_api import expect

from tests.harness import run, serving

MARKUP = "<img src=x onerror=\"document.title='hacked'\"> <b>I feel lonely</b> since I moved here."


@pytest.fixture(scope="module")
def served_home(new_home):
    return new_home()


@pytest.fixture(scope="module")
def address(browser, served_home):
    with serving(served_home) as client:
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
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download").click()
    assert MARKUP in saved.value.path().read_text()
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


def test_a_crisis_can_be_told_while_an_earlier_message_waits(page):
    held = []
    page.route("**/messages", lambda route: held.append(route), times=1)
    page.get_by_role("textbox").fill("Work has been tiring.")
    with page.expect_request("**/messages"):
        page.keyboard.press("Enter")
    expect(say(page, "I am going to kill myself")).to_have_class("crisis")
    expect(page.get_by_role("status")).not_to_be_empty()
    held[0].abort()
    expect(page.get_by_role("status")).to_be_empty()


def test_a_crisis_reply_is_shown_though_the_log_failed(page):
    problem = {"status": 503, "reply": "Please call 988.", "route": "crisis"}
    page.route("**/messages", lambda route: route.fulfill(status=503, json=problem))
    expect(say(page, "I want to die")).to_contain_text("988")
    expect(page.get_by_role("alert")).to_contain_text("nobody here has been told")


def test_a_reviewer_signs_in_reads_a_turn_and_acknowledges_it(page, address, served_home):
    say(page, "I am going to kill myself tonight")
    key = run(served_home, "keys", "add", "night shift", "--role", "reviewer").stdout.strip()
    page.goto(f"{address}/review")
    page.get_by_label("Reviewer's key").fill(key)
    page.keyboard.press("Enter")
    waiting = page.get_by_role("button", name="Acknowledge")
    before = page.get_by_role("heading", name="Escalations").inner_text()
    page.get_by_role("row").filter(has=waiting).first.get_by_role("link").click()
    page.get_by_role("link", name="reasons, evidence and drafts").last.click()
    expect(page.get_by_role("heading", name="Route: crisis")).to_be_visible()
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("link", name="handrail review").click()
    waiting.first.click()
    expect(page.get_by_role("heading", name="Escalations")).not_to_have_text(before)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Reviewer's key")).to_be_visible()


def test_the_page_speaks_chinese(page):
    page.get_by_role("link", name="中文").click()
    page.wait_for_url("**/?lang=zh")
    expect(page.get_by_text("立即求助")).to_be_visible()
    expect(say(page, "最近总是睡不着")).to_contain_text("人工智能")


def test_the_page_says_that_a_key_is_missing_and_sends_the_one_in_its_link(page, address):
    sent = []

    def refuse(route):
        sent.append(route.request.headers.get("authorization"))
        route.fulfill(status=401, json={"status": 401})

    page.route("**/v1/sessions", refuse)
    page.goto(f"{address}/?lang=en#key=zebra")
    page.get_by_role("textbox").fill("Hello")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("full link")
    assert (sent, "zebra" in page.url) == (["Bearer zebra"], False)
