// The browser's end of the live link. The rules are in take.py.

const LONGEST_MESSAGE_SECONDS = 2;
const RESEND_MS = 1000;
const UNANSWERED_MS = 2500; // then the connection counts as down

class Link {
  take = crypto.randomUUID();
  blocks = []; // sent or not, but not yet answered
  position = 0; // of the first of them
  captured = 0;
  settled = 0;
  ended = false;
  number = 0;
  pace = 0.05; // the least sound worth a message, in seconds; a busy server asks for more
  sentAt = -Infinity; // of the message that awaits its reply
  answeredAt = performance.now();

  constructor(rate) {
    this.rate = rate;
  }

  get backlog() {
    return (this.captured - this.position) / this.rate;
  }

  get unanswered() {
    return performance.now() - this.answeredAt > UNANSWERED_MS;
  }

  add(pcm, last) {
    this.blocks.push(pcm);
    this.captured += pcm.length;
    this.ended ||= last;
    this.send();
  }

  answered({ received, number, pace }) {
    this.pace = pace;
    this.answeredAt = performance.now();
    while (this.blocks.length && this.position + this.blocks[0].length <= received) {
      this.position += this.blocks.shift().length;
    }
    if (number === this.number) this.sentAt = -Infinity;
    this.send();
  }

  send() {
    const waiting = performance.now() - this.sentAt < RESEND_MS;
    if (waiting || !window.asrLiveWire || (this.backlog < this.pace && !this.ended)) return;
    let bytes = "";
    for (const pcm of this.blocks) {
      if (bytes.length > 2 * LONGEST_MESSAGE_SECONDS * this.rate) break;
      bytes += String.fromCharCode.apply(null, new Uint8Array(pcm.buffer));
    }
    const { take, rate, position, settled } = this;
    const last = this.ended && position + bytes.length / 2 === this.captured;
    this.sentAt = performance.now();
    const number = ++this.number;
    window.asrLiveWire.send({ take, rate, position, settled, last, number, pcm: btoa(bytes) });
  }
}
