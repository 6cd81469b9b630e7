"""The installed Chromium and Firefox, both behind Playwright's interface."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe

# Neither browser may look up a host, report on its use or update itself.
QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
NEEDLESS_FEATURES = [
    # A new process or frame for each page.
    "RenderDocument",
    "ProactivelySwapBrowsingInstance",
    "SpareRendererForSitePerProcess",
    # The window's own controls, which are web pages too.
    "InitialWebUI",
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "WebUIReloadButton",
    # Playwright turns these off as well, but this list replaces its own.
    "MediaRouter",
    "OptimizationHints",
    "PaintHolding",
    "Translate",
]
# No page lives long enough to repay an emulated GPU or an optimising compiler.
FRUGAL_CHROMIUM = [
    "--disable-gpu",
    "--js-flags=--no-opt,--no-maglev",
    "--disable-smooth-scrolling",
    "--disable-site-isolation-trials",
    f"--disable-features={','.join(NEEDLESS_FEATURES)}",
]
QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,  # No DNS over HTTPS either.
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "extensions.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
}

# A test without this mark runs in Chromium alone, which is also the only one that can print.
in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


def launch_chromium(playwright):
    # The headless shell is the same engine without a window's controls, and so is quicker.
    names = ["chromium-headless-shell", "chromium", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        pytest.skip("Chromium is not installed")
    return playwright.chromium.launch(
        executable_path=program, args=[*QUIET_CHROMIUM, *FRUGAL_CHROMIUM]
    )


def launch_firefox(playwright):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("Firefox is not installed")
    # This channel speaks WebDriver BiDi, so it needs no patched build of Firefox.
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=program, firefox_user_prefs=QUIET_FIREFOX
    )


class Tab:
    """All tests share one, since a new tab costs as much as a test."""

    def __init__(self, browser):
        self.events = []
        self._page = browser.new_page()
        self._media = "screen"
        for event in ("console", "pageerror", "dialog"):
            self._page.on(event, lambda what: self.events.append(what))
        self._page.on("request", self._note_request)

    def open(self, address, width, media):
        page = self._page
        if page.viewport_size["width"] != width:
            page.set_viewport_size({"width": width, "height": page.viewport_size["height"]})
        if media != self._media:
            page.emulate_media(media=media)
            self._media = media
        page.mouse.move(0, 0)
        page.goto(address)
        return page

    def _note_request(self, request):
        if not (request.url.startswith("data:") or request.is_navigation_request()):
            self.events.append(request)


def go_back(page):
    """Back within the page. In Firefox, Playwright's own waits for a load that never comes."""
    page.evaluate("""() => new Promise(resolve => {
        addEventListener("popstate", () => setTimeout(resolve, 50), {once: true});
        history.back();
    })""")


def accessibility_faults(page):
    """One line for each element that breaks a rule of axe-core, as the page stands now."""
    return [
        f"{rule['id']} at {node['target'][0]}: {' '.join(node['failureSummary'].split())}"
        for rule in Axe().run(page).response["violations"]
        for node in rule["nodes"]
    ]
