// Runs once, around every page. See frame.py.
export default function () {
  if (window.asrFrame) return;
  window.asrFrame = true;

  // The address follows every control. Back should go to the last page, not the last click.
  const pushState = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const samePage = new URL(address, location.href).pathname === location.pathname;
    return samePage ? history.replaceState(state, title, address) : pushState(state, title, address);
  };
}
