"""Find text that cannot be read on a page in a browser: in figures, equations and HTML.

    page = visit("ctc?tab=the-beam&example=river")
    assert faults_at_each_size(page) == []

Data frames are painted on a canvas, so their text is not seen.
"""

from pathlib import Path

SIZES = {"laptop": (1280, 720), "projector": (1024, 768), "phone": (390, 844)}
FIND_FAULTS = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
SETTLE = """() => new Promise((settled) => {
    const unfinished = `[data-stale=true], [data-testid=stSkeleton], [aria-busy=true],
        [class*=st-key-chart-]:not(:has(.asr-chart))`;
    const isBusy = () =>
        !document.querySelector("[data-test-script-state=notRunning]") ||
        document.fonts.status === "loading" ||
        [...document.querySelectorAll(unfinished)].some((it) => it.checkVisibility());
    let quietFrames = 0;
    const changes = new MutationObserver(() => (quietFrames = 0));
    changes.observe(document.querySelector("[data-testid=stMain]"), {
        subtree: true, childList: true,
    });
    const sizes = new ResizeObserver(() => (quietFrames = 0));
    sizes.observe(document.querySelector("[data-testid=stMainBlockContainer]"));
    const deadline = performance.now() + 90_000;
    (function look() {
        quietFrames = isBusy() ? 0 : quietFrames + 1;
        if (quietFrames < 6 && performance.now() < deadline) return setTimeout(look, 40);
        changes.disconnect();
        sizes.disconnect();
        settled(quietFrames > 0);
    })();
})"""


def settle(page):
    """Wait until the page has run, and its figures and equations are drawn."""
    assert page.evaluate(SETTLE), f"{page.url} is still being drawn"


def faults(page):
    """Return a line for each text that is cut off, overprinted, tiny or left out of a figure."""
    settle(page)
    page.evaluate("document.querySelector('[data-testid=stMain]').scrollTo(0, 0)")
    return page.evaluate(FIND_FAULTS)


def resize(page, size):
    """Give the window one of `SIZES`. The list of pages is open, except on a phone."""
    width, height = SIZES[size]
    if page.viewport_size == {"width": width, "height": height}:
        return
    page.add_style_tag(content="[data-testid=stSidebar] { transition: none !important }")
    page.set_viewport_size({"width": width, "height": height})
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
    is_open = page.get_by_test_id("stSidebar").get_attribute("data-collapsed") == "false"
    if is_open and size == "phone":
        page.get_by_test_id("stSidebarCollapseButton").locator("button").dispatch_event("click")
    elif not is_open and size != "phone":
        page.get_by_test_id("stExpandSidebarButton").dispatch_event("click")


def faults_at_each_size(page, sizes=tuple(SIZES)):
    """Return lines such as `phone: cut off: “river”`. The window keeps the last size."""
    found = []
    for size in sizes:
        resize(page, size)
        found += [f"{size}: {fault}" for fault in faults(page)]
    return found


def each_view(page):
    """Open every page in the app's list, every lesson and every tab, and yield a name for each."""
    for name in _follow(page, page.get_by_test_id("stSidebarNavLink")):
        yield from _each_tab(page, name or "transcribe")
        if name == "lessons":  # this page and each lesson have a link to every lesson
            for lesson in _follow(page, page.get_by_test_id("stPageLink-NavLink")):
                yield from _each_tab(page, lesson)


def _follow(page, links):
    for address in links.evaluate_all("links => links.map((link) => link.getAttribute('href'))"):
        links.and_(page.locator(f'[href="{address}"]')).first.dispatch_event("click")
        name = address.rpartition("/")[2]
        page.wait_for_url(lambda url, name=name: url.split("?")[0].rpartition("/")[2] == name)
        yield name


def _each_tab(page, name):
    tabs, seen = page.get_by_role("tab"), set()
    settle(page)
    yield name
    while True:
        seen.update(page.get_by_role("tab", selected=True).all_inner_texts())
        unseen = [title for title in tabs.all_inner_texts() if title not in seen]
        if not unseen:
            return
        seen.add(unseen[-1])  # from the last, so that tabs within a tab are not passed over
        page.get_by_role("tab", name=unseen[-1], exact=True).last.dispatch_event("click")
        settle(page)
        yield f"{name}, {unseen[-1]}"
