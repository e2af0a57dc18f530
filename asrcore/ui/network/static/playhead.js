// Shared by the drawings in this folder. See drawing.py.
const PLAYER = ".st-key-asr-player audio";
const playerAudio = () => document.querySelector(PLAYER);

// Calls draw(audio) whenever the playhead moves. Returns a function that stops that.
function followPlayhead(draw) {
  let frame = 0;
  function update() {
    const audio = playerAudio();
    cancelAnimationFrame(frame);
    draw(audio);
    if (audio && !audio.paused) frame = requestAnimationFrame(update);
  }
  // The events of an audio element do not bubble, but they can be captured.
  const listening = new AbortController();
  for (const type of ["play", "pause", "seeking", "emptied", "loadedmetadata"]) {
    document.addEventListener(type, update, { capture: true, signal: listening.signal });
  }
  update();
  return () => {
    listening.abort();
    cancelAnimationFrame(frame);
  };
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

