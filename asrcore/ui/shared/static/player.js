// Ties the audio element of a player to its chart. See player.py.
export class Player {
  #playhead = Object.assign(document.createElement("div"), { className: "asr-playhead" });
  #listening = new AbortController();
  #stopAt = Infinity;

  constructor(chart) {
    this.chart = chart;
    this.plot = chart.plot;
    this.root = chart.root.closest(".st-key-asr-player");
    this.plot.append(this.#playhead);
    const options = { capture: true, signal: this.#listening.signal };
    const on = (type, act) => this.root.addEventListener(type, act, options);
    on("click", (event) => this.#seek(event));
    on("play", () => this.#follow());
    on("pause", () => (this.#stopAt = Infinity));
    on("seeking", () => this.drawPlayhead());
    on("emptied", () => this.drawPlayhead());
  }

  remove() {
    this.#listening.abort();
  }

  get #audio() {
    return this.root.querySelector("audio");
  }

  // The sound starts where the axis does, which for a window of a long recording is not at 0.
  get #offset() {
    return this.plot.layout.xaxis.minallowed ?? 0;
  }

  drawPlayhead() {
    const time = this.#audio?.currentTime ?? 0;
    const { xaxis, _size: size } = this.plot._fullLayout;
    const x = xaxis.l2p(this.#offset + time);
    this.#playhead.hidden = time === 0 || x < 0 || x > size.w + 1;
    this.#playhead.style.cssText = `left: ${size.l + x}px; top: ${size.t}px; height: ${size.h}px`;
  }

  #follow() {
    const audio = this.#audio;
    if (!audio || this.#listening.signal.aborted) return;
    if (audio.currentTime >= this.#stopAt) audio.pause();
    this.drawPlayhead();
    if (audio.paused) return;
    if (this.#stopAt === Infinity) this.chart.reveal(this.#offset + audio.currentTime);
    requestAnimationFrame(() => this.#follow());
  }

  #seek(event) {
    if (!this.plot.contains(event.target) || event.target.closest(".infolayer")) return;
    const { xaxis } = this.plot._fullLayout;
    const box = this.plot.getBoundingClientRect();
    const x = event.clientX - box.left - xaxis._offset;
    if (!this.#audio || x < 0 || x > xaxis._length) return;
    const time = xaxis.p2l(x);
    const segment = this.#segmentAt(time, event.clientY - box.top);
    this.#audio.currentTime = Math.max(0, (segment?.[0] ?? time) - this.#offset);
    this.#stopAt = segment ? segment[1] - this.#offset : Infinity;
    if (segment) this.#audio.play();
  }

  #segmentAt(time, y) {
    for (const trace of this.plot._fullData.filter((trace) => trace.meta === "tier")) {
      const axis = this.plot._fullLayout[trace.yaxis.replace("y", "yaxis")];
      if (y < axis._offset || y > axis._offset + axis._length) continue;
      const i = trace.base.findIndex((start, i) => start <= time && time < start + trace.x[i]);
      if (i >= 0) return [trace.base[i], trace.base[i] + trace.x[i]];
    }
  }
}
