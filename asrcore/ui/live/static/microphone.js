// The microphone, at the device's own rate: Firefox refuses any other.

// This runs on the audio thread, which a busy page cannot hold up.
const WORKLET = `registerProcessor("asr-capture", class extends AudioWorkletProcessor {
  block = new Int16Array(128 * Math.ceil(sampleRate / 6400));  // about 20 ms
  filled = 0;
  constructor() {
    super();
    this.port.onmessage = () => this.post(true);
  }
  post(last) {
    this.port.postMessage({ pcm: this.block.slice(0, this.filled), time: Date.now(), last });
    this.filled = 0;
    this.over = last;
  }
  process([channels]) {
    if (this.over) return false;
    for (const sample of channels[0] ?? []) {
      this.block[this.filled++] = Math.max(-32768, Math.min(32767, Math.round(sample * 32768)));
      if (this.filled === this.block.length) this.post(false);
    }
    return true;
  }
})`;

const MICROPHONE_PROBLEMS = {
  NotAllowedError: "The browser may not use the microphone. Allow it beside the address bar.",
  NotFoundError: "No microphone was found.",
  NotReadableError: "Another program is using the microphone.",
};

// `onBlock` gets { pcm, time, last }; `time` is when the block's last sample came in.
async function openMicrophone(onBlock, onLost) {
  if (!navigator.mediaDevices) {
    throw new Error("Browsers give the microphone only to localhost or HTTPS.");
  }
  // These are made for telephone calls, and eat the quiet sounds of speech.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(MICROPHONE_PROBLEMS[error.name] ?? error.message);
  });
  const [track] = stream.getAudioTracks();
  const context = new AudioContext();
  const script = URL.createObjectURL(new Blob([WORKLET], { type: "text/javascript" }));
  await context.audioWorklet.addModule(script);
  URL.revokeObjectURL(script);

  const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
  const capture = new AudioWorkletNode(context, "asr-capture", mono);
  capture.port.onmessage = ({ data }) => {
    onBlock(data);
    if (data.last) context.close();
  };
  const source = context.createMediaStreamSource(stream);
  source.connect(capture);
  track.onended = onLost;
  return {
    rate: context.sampleRate,
    latency: track.getSettings().latency ?? 0,
    close() {
      capture.port.postMessage("stop");
      source.disconnect();
      track.stop();
    },
  };
}
