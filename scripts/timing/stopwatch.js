// Times a page from the visitor's last action to the frame after its last change.
(() => {
  const QUIET = 600; // ms without a change, after which a page counts as drawn
  let began = 0;
  let drawn = 0;
  let painting = false;

  for (const action of ["keydown", "click", "change"]) {
    addEventListener(action, () => (began ??= performance.now()), true);
  }
  // A task posted from an animation frame runs once that frame has been painted.
  const paint = () => setTimeout(() => ((drawn = performance.now()), (painting = false)));
  // These change after the page is done: Streamlit's running figure, a slider's thumb, and the
  // unseen copy of a table that its canvas holds for screen readers.
  const lingers = (node) => node.closest?.("header, [data-testid=stSlider], canvas");
  new MutationObserver((changes) => {
    if (painting || changes.every((change) => lingers(change.target))) return;
    painting = true;
    requestAnimationFrame(paint);
  }).observe(document, { childList: true, subtree: true, characterData: true, attributeFilter: ["aria-busy"] });

  const all = (selector) => [...document.querySelectorAll(selector)];
  const busy = () =>
    !all("h1").length ||
    !all("[data-test-script-state=notRunning]").length ||
    all("[data-stale=true], [data-testid=stSkeleton], [data-testid=stFileChip]").length ||
    all(".asr-chart[aria-busy=true], [class*=st-key-chart-]:not(:has(.asr-chart))").length;

  window.stopwatch = {
    arm: () => (began = null),
    read() {
      if (began === null || painting || busy()) return;
      if (performance.now() - Math.max(drawn, began) < QUIET) return;
      return { seconds: Math.max(drawn - began, 0) / 1000, at: performance.timeOrigin + drawn };
    },
  };
})();
