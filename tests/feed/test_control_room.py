"""The control room in a real browser, on a real worker and feed, behind nginx with TLS and a token."""

import json
import re
import subprocess
import urllib.request
from types import SimpleNamespace

import pytest
import trustme
from playwright.sync_api import expect
from support.commands import named, save
from support.live import Adapter
from support.matchday import start_worker
from support.moves import goal_move
from support.on_air import TOKEN, checked_page, chromium, field, wait_for_text, wait_until_off, wait_until_on
from support.processes import free_port, tool, wait_until

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port} ssl; ssl_certificate tls.pem; ssl_certificate_key tls.pem;
    location / {{
      proxy_pass http://127.0.0.1:{feed}; proxy_http_version 1.1; proxy_set_header Host $http_host;
      proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;
    }}
  }}
}}
"""


@pytest.fixture
def chain(run, settings, tmp_path):
    port, outer = free_port(), free_port()
    options = ["--port", port, "--state", tmp_path / "feed.json"]

    def start_feed():
        return run("feed", *options, settings=settings, env={"PITCHPULSE_TOKEN": TOKEN})

    def get(path):
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}/api/{path}", headers={"Authorization": f"Bearer {TOKEN}"}
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as answer:
            return json.load(answer)

    feed, worker = start_feed(), start_worker(run, settings).ready()
    feed.wait_until_ready(port)
    trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "tls.pem")
    (tmp_path / "nginx.conf").write_text(NGINX.format(port=outer, feed=port))
    with subprocess.Popen([tool("nginx"), "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"]) as proxy:
        page_options = {"viewport": {"width": 1024, "height": 768}, "ignore_https_errors": True}
        try:
            with chromium() as browser, checked_page(browser, **page_options) as page:
                expect.set_options(timeout=60_000)
                url = f"https://127.0.0.1:{outer}/"
                yield SimpleNamespace(
                    page=page, url=url, feed=feed, worker=worker, start_feed=start_feed, get=get
                )
        finally:
            proxy.kill()


def type_into(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def test_the_page_shows_what_is_on_air_through_every_fault(chain, settings, tmp_path):
    page = chain.page
    delay, notice, diagnosis = map(page.locator, ("#delay-on-air", "#notice", "#diagnosis"))

    def delays():
        return chain.get("matches/m1/settings")["delays"]

    with Adapter(settings, tmp_path / "replay.log", matches=("m0", "m1")) as adapter:
        page.goto(f"{chain.url}?match=m1&backdrop=dark")
        page.get_by_label("Token").wait_for()
        page.reload()
        type_into(page, "Token", TOKEN)
        wait_for_text(page.locator(".match[aria-current=true] .id"), "m1")
        wait_until_on(page, "meter")
        expect(page.locator("#health [data-state=good]")).to_have_count(4)

        # A comma is a decimal mark, a refused delay is not shown, and a nudge overtakes no typed one.
        type_into(page, "New delay in seconds", "1,5")
        wait_for_text(delay, "1.50 s")
        type_into(page, "New delay in seconds", "99")
        wait_for_text(notice, re.compile("not a delay"))
        expect(page.locator("#delay")).to_have_value("")
        page.locator("#delay").fill("2")
        page.get_by_role("button", name="+0.2").click()
        wait_for_text(delay, "2.20 s")
        for part in (delay, notice, page.locator("#health")):
            expect(part).to_be_in_viewport()

        # An answer is lost, so the change is sent again.
        page.route("**/settings?*", lambda route: (route.fetch(), route.abort()), times=1)
        page.keyboard.press("]")
        page.keyboard.press("]")
        wait_for_text(delay, "2.28 s")
        page.get_by_role("button", name="Swap the ends").click()
        page.get_by_role("button", name="Ends are swapped").wait_for()
        assert delays() == {"main": 2.28} and "confirm" not in notice.text_content()

        type_into(page, "New output", "Stadium")
        expect(page.locator("#output")).to_have_value("stadium")
        type_into(page, "New delay in seconds", "0")
        wait_for_text(delay, "0.00 s")
        assert delays() == {"main": 2.28, "stadium": 0}
        page.get_by_role("button", name="CasparCG").click()
        page.reload()
        expect(page.get_by_role("textbox", name="Threat meter")).to_have_value(
            re.compile("output=stadium.*autoplay=0")
        )
        assert TOKEN not in page.url + page.get_by_role("textbox", name="All overlays").input_value()
        assert page.get_by_role("button", name="Copy: Momentum").count() == 1
        page.get_by_role("button", name="Remove this output").click()
        wait_for_text(delay, "2.28 s")
        assert delays() == {"main": 2.28}

        page.locator("h1").click()
        page.keyboard.press("1")
        wait_until_off(page, "meter")
        page.keyboard.press("h")
        wait_for_text(page.locator("#tally"), "Hidden")
        chain.worker.process.kill()
        wait_for_text(diagnosis, re.compile("no worker"))

        page.goto(f"{chain.url}?match=old")
        wait_for_text(page.locator("#tally"), "No match")
        expect(page.locator("#hide")).to_be_disabled()
        page.locator(".match", has_text="m1").click()
        wait_for_text(delay, "2.28 s")

        chain.feed.kill()
        wait_for_text(diagnosis, "The feed does not answer")
        page.locator(".match", has_text="m0").click()
        wait_for_text(delay, "–")
        wait_for_text(page.locator(".match .lamp"), ["No link"] * 2)
        chain.start_feed()
        wait_for_text(delay, "0.00 s")
        adapter.process.kill()


def test_an_operator_confirms_a_goal_and_airs_its_replay(chain, run, settings, tmp_path):
    page, messages = chain.page, named(goal_move())
    page.goto(f"{chain.url}?token={TOKEN}&backdrop=dark")
    page.get_by_text("Waiting for a match").wait_for()
    adapter = run("replay", save(tmp_path / "m.jsonl", messages), settings=settings)
    page.get_by_role("button", name="Confirm the goal").click()
    wait_for_text(page.locator("#score"), "1–0")
    type_into(page, "New score", "2:1")
    wait_for_text(page.locator("#score"), "2–1")
    assert adapter.wait(60) == 0

    monitor, preview = page.locator("#monitor"), page.locator("#preview")
    page.locator(".clip", has_text="Noor Nine").click()
    wait_until_on(preview, "replay")
    wait_until_off(monitor, "replay")
    page.keyboard.press("r")
    wait_until_on(monitor, "replay")
    wait_for_text(field(monitor, "replay", "title"), "Goal: Noor Nine")
    wait_for_text(field(monitor, "replay", "option").first, "Nine")
    page.locator("#scrub").fill("6")
    expect(field(monitor, "replay", "options")).to_have_attribute("opacity", "1")
    ball = float(field(monitor, "replay", "ball").get_attribute("cx"))
    page.locator("#scrub").fill("10")
    wait_until(lambda: float(field(monitor, "replay", "ball").get_attribute("cx")) > ball + 100)
    wait_for_text(page.locator("#pause"), "Play")
    page.keyboard.press("Escape")
    wait_until_off(monitor, "replay")


def test_a_silent_source_is_not_taken_for_a_dead_worker(chain, settings, tmp_path):
    chain.page.goto(f"{chain.url}?token={TOKEN}&backdrop=dark")
    with Adapter(settings, tmp_path / "replay.log", matches=("m0",)):
        wait_until_on(chain.page, "meter")
    wait_for_text(chain.page.locator("#diagnosis"), "The source is sending no frames")
    expect(chain.page.locator("#health [data-state=broken]")).to_have_text("Source")
