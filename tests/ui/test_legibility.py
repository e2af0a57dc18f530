"""Every page and tab can be read on a laptop, a projector and a phone."""

import re

from legibility import SIZES, each_view, faults, faults_at_each_size, resize, settle

PLANT_FAULTS = """() => {
    const [first, second, third, fourth] = document.querySelectorAll(".asr-chart .xtick text");
    const plant = (label, text, x) => {
        label.textContent = text;
        label.setAttribute("transform", `translate(${x}, 0)`);
    };
    plant(first, "under", 200);
    plant(second, "over", 210);
    plant(third, "outside", 0);
    plant(fourth, "speck", 300);
    fourth.style.fontSize = "7px";
    const main = document.querySelector("[data-testid=stMain]");
    main.querySelector("h1").style.cssText = "width: 60px; overflow: hidden; white-space: nowrap";
    main.querySelector(".katex-display").style.width = "40px";
    main.querySelector(".katex-display > .katex").style.fontSize = "20px";
}"""


def test_no_text_is_cut_off_or_overprinted_on_any_page_or_tab(visit):
    page = visit("start?example=river", has_touch=True)
    found, views, sizes = [], [], list(SIZES)
    for view in each_view(page):
        assert page.get_by_test_id("stException").count() == 0, view
        found += [f"{view}: {fault}" for fault in faults_at_each_size(page, sizes)]
        views.append(view)
        sizes.reverse()  # the next view starts at the size that this one ends with
    assert {"transcribe", "leaderboard, Head to head", "phonemes, Elman", "ctc, The beam"} <= set(
        views
    )
    assert found == []


def test_a_long_typed_sentence_is_legible(visit):
    sentence = "when the rain had stopped we walked down to the river and watched the boats go by"
    page = visit(f"words?input=a-typed-sentence&sentence={sentence}", has_touch=True)
    assert faults_at_each_size(page) == []
    assert page.locator("[data-crowded]").count() == 0


def test_a_scored_test_set_is_legible(visit):
    page = visit("leaderboard?tab=your-own-test-set&own-models=gru,bigru&own-decoder=greedy")
    page.get_by_role("button", name="Try it on the synthesised examples").click()
    page.get_by_text("System 2").wait_for()
    assert faults_at_each_size(page) == []


def test_planted_faults_are_found(visit):
    page = visit("mfccs")
    resize(page, "laptop")
    settle(page)
    before = faults(page)
    page.evaluate(PLANT_FAULTS)
    found = "\n".join(fault for fault in faults(page) if fault not in before)
    assert "overprinted: “over” and “under”" in found
    assert "cut off: “outside”" in found
    assert "tiny: “speck”" in found
    assert f"cut off: “{page.locator('h1').inner_text()}”" in found
    assert re.search(r"cut off: “.*\\", found), "the equation"
