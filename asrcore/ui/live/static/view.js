// Ties the microphone, the link and the scope to the button and the transcript. See live.py.

const MOST_BACKLOG_SECONDS = 30;
// Drawing between replies only makes the scrolling smooth, so on a slow machine it gives way.
const SMOOTH = { frameMs: 30, slowFrameMs: 250, whileDelayUnderMs: 230 };
const BUTTON = { idle: "Start listening", opening: "Starting…", listening: "Stop", closing: "Finishing…" };

// A draft has no capitals or punctuation, and is not shown as corrected for that alone.
const bare = (text) => text.toLowerCase().replace(/\p{P}/gu, "");

class View {
  state = "idle";
  link = null;
  microphone = null;
  clock = []; // [seconds of sound, when that came in], for recent blocks
  delays = [];
  delay = Infinity; // their latest median
  painted = 0; // seconds of sound that the live rows showed when they were last drawn
  drawnAt = 0;

  constructor(root) {
    this.root = root;
    this.find = (selector) => root.querySelector(selector);
    this.scope = new Scope(this.find("canvas"));
    this.find("button").onclick = () => (this.state === "idle" ? this.start() : this.stop());
    this.onReply = () => this.receive(window.asrLiveWire.reply);
    window.addEventListener("asr-live-reply", this.onReply);
    this.resizing = new ResizeObserver(() => this.redraw());
    this.resizing.observe(root);
    // A hidden tab gets no animation frames, and a closed microphone no blocks; this goes on.
    this.timer = setInterval(() => (this.link?.send(), this.redraw()), 500);
    if (window.asrLiveWire) this.onReply();
  }

  close() {
    this.link = null;
    this.closed = true;
    this.microphone?.close();
    clearInterval(this.timer);
    this.resizing.disconnect();
    window.removeEventListener("asr-live-reply", this.onReply);
    delete window.asrLiveWire;
  }

  enter(state) {
    this.state = this.root.dataset.state = state;
    const disabled = state === "opening" || state === "closing";
    Object.assign(this.find("button"), { textContent: BUTTON[state], disabled });
  }

  say(text, problem = false) {
    const status = this.find(".status");
    if (status.textContent !== text) status.textContent = text;
    status.classList.toggle("problem", problem);
  }

  async start() {
    this.enter("opening");
    try {
      const lost = () => this.stop("The microphone was unplugged.");
      this.microphone = await openMicrophone((block) => this.hear(block), lost);
    } catch (error) {
      this.say(error.message, true);
      return this.enter("idle");
    }
    if (this.closed) return this.microphone.close();
    this.link = new Link(this.microphone.rate);
    Object.assign(this, { clock: [], delays: [], painted: 0, latency: this.microphone.latency });
    this.showEarlier(this.scope.lines.map((line) => line.text ?? line.draft));
    this.scope.clear();
    this.find(".lines").replaceChildren();
    this.enter("listening");
  }

  stop(problem = "") {
    if (this.state !== "listening") return;
    this.microphone.close();
    this.microphone = null;
    this.say(problem, true);
    this.enter("closing");
  }

  hear({ pcm, time, last }) {
    const { link, scope } = this;
    if (!link) return;
    const start = link.captured / link.rate;
    link.add(pcm, last);
    const end = link.captured / link.rate;
    scope.addSound(start, end, pcm);
    this.clock.push([end, time]);
    while (this.clock[0][0] < end - MOST_BACKLOG_SECONDS) this.clock.shift();
    if (link.backlog > MOST_BACKLOG_SECONDS) {
      const cause = link.unanswered ? "does not answer" : "does not keep up";
      this.stop(`The server ${cause}. What you said so far is still being sent.`);
    } else if (this.state === "listening" && link.unanswered) {
      this.say("The server does not answer. What you say is kept until it does.", true);
      this.find(".delay").textContent = "";
    } else if (this.state === "listening") {
      const muted = end > 2 && scope.peaks.every(([, , peak]) => !peak);
      this.say(muted ? "The microphone gives only silence. Is it muted?" : "Listening", muted);
    }
    this.redraw();
  }

  receive(reply) {
    const { link, scope } = this;
    scope.rows = reply.rows;
    const ours = link && reply.take === link.take;
    if (ours && reply.error) {
      this.stop();
      this.say(reply.error, true);
    } else if (ours) {
      reply.pieces.forEach((piece) => scope.addPiece(piece));
      this.showLines(reply);
      while (scope.lines[link.settled]?.words) link.settled++;
      if (!reply.finished) link.answered(reply);
    } else if (this.state === "idle" && !scope.lines.length && reply.lines) {
      // The visitor is back from another page.
      if (!this.find(".earlier").children.length) this.showEarlier(reply.earlier ?? []);
      this.showLines(reply);
    }
    if (ours && (reply.finished || reply.error)) {
      this.stop();
      this.link = null;
      this.enter("idle");
      this.tell("asr-live-finished", { captured: link.captured, received: reply.received, rate: link.rate });
    }
    this.redraw(true);
  }

  // Adds lines of finished takes, which stay above those of the present one.
  showEarlier(texts) {
    for (const text of texts.filter(Boolean)) {
      this.find(".earlier").appendChild(document.createElement("p")).textContent = text;
    }
  }

  showLines({ lines, draft, openFrom }) {
    const { scope } = this;
    const box = this.find(".transcript");
    const changed = lines.filter((line) => !scope.lines[line.at] || (line.words && !scope.lines[line.at].words));
    const open = this.find(".open");
    scope.openFrom = draft ? openFrom : null;
    if (!changed.length && open.textContent === draft) return;

    const following = box.scrollHeight - box.scrollTop - box.clientHeight < 40;
    for (const line of changed) {
      scope.lines[line.at] = line;
      const list = this.find(".lines");
      const node = list.children[line.at] ?? list.appendChild(document.createElement("p"));
      node.className = line.words ? "final" : "draft";
      node.textContent = line.text ?? line.draft;
      if (line.text && line.draft && bare(line.text) !== bare(line.draft)) {
        node.appendChild(document.createElement("s")).textContent = line.draft;
      }
    }
    open.textContent = draft;
    if (following) box.scrollTop = box.scrollHeight;
  }

  redraw(news = false) {
    this.news ||= news;
    this.frame ??= requestAnimationFrame((time) => {
      this.frame = null;
      const quick = this.delay < SMOOTH.whileDelayUnderMs;
      if (!this.news && time - this.drawnAt < (quick ? SMOOTH.frameMs : SMOOTH.slowFrameMs)) return;
      Object.assign(this, { news: false, drawnAt: time });
      const [seconds, cameIn] = this.clock.at(-1) ?? [0, 0];
      const ahead = this.state === "listening" ? Math.min((Date.now() - cameIn) / 1000, 0.1) : 0;
      this.scope.draw(seconds + ahead);
      if (this.state === "listening") this.measureDelay();
    });
  }

  // The age of the oldest sound that the slowest live row has just shown for the first time.
  measureDelay() {
    const [before, until] = [this.painted, this.scope.shownUntil];
    if (until <= before) return;
    this.painted = until;
    const [seconds, cameIn] = this.clock.find(([seconds]) => seconds >= before);
    const delay = Date.now() - cameIn + 1000 * (seconds - before + this.latency);
    this.tell("asr-live-drawn", { seconds: until, delay });
    if (this.delays.push(delay) < 15) return;
    this.delay = this.delays.splice(0).sort((a, b) => a - b)[7];
    this.find(".delay").textContent = `Sound to screen: ${Math.round(this.delay)} ms`;
  }

  // For tests and scripts/live_delay.py.
  tell(name, detail) {
    window.dispatchEvent(new CustomEvent(name, { detail }));
  }
}

export default function ({ parentElement }) {
  const root = parentElement.querySelector(".live");
  root.view ??= new View(root);
  return () => {
    root.view?.close();
    delete root.view;
  };
}
