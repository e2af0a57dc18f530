// One unit of a cell, with the values of the step under the playhead. See cell.py.
const SLOW = 0.25; // at full speed, more than 30 steps pass in a second
const twoPlaces = (value) => value.toFixed(2).replace(/^-(0\.00)$/, "$1").replace("-", "−");

export default function ({ data, parentElement }) {
  const { svg, sums, wires, hop, offset } = data;
  const last = wires.h.length - 1;
  const stepOf = (audio) => Math.min(Math.floor((audio?.currentTime ?? 0) / hop), last);

  function move(audio, steps) {
    audio.pause();
    audio.currentTime = (Math.max(0, Math.min(stepOf(audio) + steps, last)) + 0.5) * hop;
  }

  function playSlowly(audio) {
    if (!audio.paused) return audio.pause();
    audio.playbackRate = SLOW;
    audio.addEventListener("pause", () => (audio.playbackRate = 1), { once: true });
    audio.play();
  }

  function button(label, act) {
    const made = element("button", "", label);
    made.addEventListener("click", () => playerAudio() && act(playerAudio()));
    return made;
  }

  const play = button("Play slowly", playSlowly);
  const back = button("‹ Step", (audio) => move(audio, -1));
  const ahead = button("Step ›", (audio) => move(audio, 1));
  const [picture, arithmetic, clock] = ["picture", "sums", "clock"].map((it) => element("div", it));
  picture.innerHTML = svg; // ours, with nothing in it that a visitor wrote
  const transport = element("div", "transport", play, back, ahead, clock);
  parentElement.querySelector(".cell")?.remove();
  parentElement.append(element("div", "cell", picture, arithmetic, transport));

  // A gate's wire is widest at 1, and any other at the largest value that it carries.
  const largest = Object.fromEntries(
    Object.entries(wires).map(([name, values]) => [name, Math.max(1, ...values.map(Math.abs))]),
  );
  const each = (kind, act) =>
    picture.querySelectorAll(`[data-${kind}]`).forEach((node) => act(node, node.dataset[kind]));

  return followPlayhead((audio) => {
    const step = stepOf(audio);
    const now = (name) => wires[name][step];
    each("number", (node, name) => (node.textContent = twoPlaces(now(name))));
    each("level", (node, name) => (node.style.scale = `1 ${now(name)}`));
    each("width", (node, name) => {
      node.style.strokeWidth = 1 + (7 * Math.abs(now(name))) / largest[name];
    });
    const filled = sums.map((sum) => sum.replace(/{(.+?)}/g, (_, name) => twoPlaces(now(name))));
    arithmetic.replaceChildren(...filled.map((sum) => element("span", "", sum)));
    clock.textContent = `Step ${step + 1} of ${last + 1}, at ${(offset + step * hop).toFixed(2)} s`;
    play.textContent = audio && !audio.paused ? "Pause" : "Play slowly";
  });
}
