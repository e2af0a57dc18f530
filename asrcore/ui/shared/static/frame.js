// Runs around every page, and again when the theme changes. See frame.py.
export default function ({ parentElement }) {
  const background = getComputedStyle(parentElement.host).getPropertyValue("--st-background-color");
  document.documentElement.style.setProperty("--asr-background", background);
  if (window.asrFrame) return;
  window.asrFrame = true;
  keepOneHistoryEntryAPage();
  sendTypedTextFirst();
  stepSliders();
  closeSidebarOnAPhone();
  measureEquations();
}

// The address follows every control. Back should go to the last page, not the last click.
function keepOneHistoryEntryAPage() {
  const pushState = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const samePage = new URL(address, location.href).pathname === location.pathname;
    return samePage ? history.replaceState(state, title, address) : pushState(state, title, address);
  };
}

// A box sends its text a moment after it loses the focus. A tap on a page's link comes at once,
// and the new page could be built before the text arrived, which would lose it.
function sendTypedTextFirst() {
  const MOMENT = 150; // ms
  let sending = null;
  const noteLeaving = ({ target }) => {
    if (!target.matches("input[type=text], input[type=number], textarea")) return;
    sending = new Promise((sent) => requestAnimationFrame(() => setTimeout(sent, MOMENT)));
    sending.then(() => (sending = null));
  };
  const holdBack = (event) => {
    const link = event.target.closest("[data-testid=stSidebarNavLink], [data-testid=stPageLink-NavLink]");
    if (!link || !sending || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    sending.then(() => link.click());
  };
  // Back and Forward leave the focus in the box, so it is taken away first.
  const holdBackHistory = (event) => {
    if (event.navigationType !== "traverse" || !event.cancelable) return;
    document.activeElement?.blur();
    if (!sending) return;
    event.preventDefault();
    const { key } = event.destination;
    sending.then(() => navigation.traverseTo(key));
  };
  window.navigation?.addEventListener("navigate", holdBackHistory); // older browsers lack it
  addEventListener("focusout", noteLeaving, true);
  addEventListener("click", holdBack, true);
}

// There the sidebar covers the page, and Streamlit leaves it open after a tap on a link.
function closeSidebarOnAPhone() {
  const close = ({ target }) => {
    const sidebar = target.closest("a")?.closest("[data-testid=stSidebar][data-collapsed=false]");
    if (innerWidth < 768) sidebar?.querySelector("[data-testid=stSidebarCollapseButton] button").click();
  };
  addEventListener("click", close, true);
}

// A step button presses its slider's arrow key. Streamlit would merge quick clicks into one.
// See ui/lessons/stepper.py.
function stepSliders() {
  const step = (event) => {
    const button = event.target.closest("[class*=st-key-asr-step-]");
    if (!button) return;
    event.stopPropagation();
    const key = button.className.includes("asr-step-back") ? "ArrowLeft" : "ArrowRight";
    const slider = button.parentElement.querySelector("input[type=range]");
    for (const type of ["keydown", "keyup"]) {
      slider.dispatchEvent(new KeyboardEvent(type, { key, bubbles: true, cancelable: true }));
    }
  };
  addEventListener("click", step, true);
}

// Tell style.css how wide each equation is, so that it gets the room or else shrinks to fit.
function measureEquations() {
  const LEAST_SIZE = 16; // pixels of font size, where KaTeX's own is 19
  const equations = document.getElementsByClassName("katex-display");
  let measured = "";

  function measure() {
    const widest = new Map();
    for (const equation of equations) {
      const parts = [...equation.querySelector(".katex-html").children];
      const width = parts.reduce((sum, part) => sum + part.getBoundingClientRect().width, 0);
      const ems = 0.2 + width / parseFloat(getComputedStyle(equation.firstChild).fontSize);
      equation.style.setProperty("--ems", ems);
      const column = equation.closest("[data-testid=stColumn]");
      if (column) widest.set(column, Math.max(widest.get(column) ?? 0, ems * LEAST_SIZE));
    }
    for (const column of document.querySelectorAll("[data-equations]")) delete column.dataset.equations;
    for (const [column, width] of widest) {
      column.dataset.equations = "";
      column.style.setProperty("--widest", `${width}px`);
    }
  }

  function measureIfChanged() {
    const all = [...equations];
    const texts = all.map((equation) => equation.textContent).join();
    if (texts !== measured || all.some((equation) => !equation.style.length)) measure();
    measured = texts;
  }

  new MutationObserver(measureIfChanged).observe(document.body, { childList: true, subtree: true });
  document.fonts.addEventListener("loadingdone", measure);
  measureIfChanged();
}
