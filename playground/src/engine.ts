/** Loads the engine, and keeps a worker running for it. */

import type { Answer, Reply } from "./answer.ts";

const PATIENCE_SECONDS = 10;

/** With this beside the page's own policy, neither the page nor its workers can make a request. */
const NO_REQUESTS =
  "default-src 'none'; script-src 'wasm-unsafe-eval'; worker-src blob:; style-src 'unsafe-inline'; img-src data:";

/** The engine's answer to a question, or why it has none. */
export interface Result {
  question: string;
  answer?: Answer;
  failure?: string;
}

export class Engine {
  releases: string[] = [];
  readonly #module: WebAssembly.Module;
  readonly #script = URL.createObjectURL(new Blob([BUILD.worker], { type: "text/javascript" }));
  #worker: Worker | undefined;
  #waiting: { question: string; hear: (result: Result) => void } | undefined;
  #isBusy = false;

  private constructor(module: WebAssembly.Module) {
    this.#module = module;
  }

  /** `onProgress` hears the share of the download that has arrived. */
  static async load(onProgress: (share: number) => void): Promise<Engine> {
    const engine = new Engine(await WebAssembly.compile(await download(onProgress)));
    const policy = Object.assign(document.createElement("meta"), { httpEquiv: "Content-Security-Policy" });
    document.head.append(Object.assign(policy, { content: NO_REQUESTS }));
    const reply = await engine.#start();
    if ("failure" in reply) throw new Error(reply.failure);
    return engine;
  }

  /** Of the questions that come while the engine is busy, only the last is answered. */
  async ask(question: string, hear: (result: Result) => void): Promise<void> {
    this.#waiting = { question, hear };
    if (this.#isBusy) return;
    this.#isBusy = true;
    while (this.#waiting) {
      const asked = this.#waiting;
      this.#waiting = undefined;
      if (!this.#worker) await this.#start();
      const reply = await this.#send(asked.question);
      const outcome = "answer" in reply ? { answer: JSON.parse(reply.answer) as Answer } : reply;
      asked.hear({ question: asked.question, ...outcome });
    }
    this.#isBusy = false;
  }

  async #start(): Promise<Reply> {
    this.#worker = new Worker(this.#script);
    const reply = await this.#send(this.#module);
    if ("releases" in reply) this.releases = reply.releases;
    return reply;
  }

  /** A worker that has failed is ended, since a trap leaves the engine's memory in no known state. */
  async #send(message: WebAssembly.Module | string): Promise<Reply> {
    const worker = this.#worker;
    if (!worker) return { failure: "its worker could not be started" };
    let timer: number | undefined;
    const reply = await new Promise<Reply>((resolve) => {
      const failure = `it took more than ${PATIENCE_SECONDS} seconds`;
      timer = window.setTimeout(() => resolve({ failure }), PATIENCE_SECONDS * 1000);
      worker.onmessage = (event: MessageEvent<Reply>) => resolve(event.data);
      worker.onerror = (event) => resolve({ failure: event.message || "its worker could not be started" });
      worker.postMessage(message);
    });
    window.clearTimeout(timer);
    if ("failure" in reply) {
      worker.terminate();
      this.#worker = undefined;
    }
    return reply;
  }
}

/** The file is compressed already, so that it is small on any host. Some hosts have the browser unpack it. */
async function download(onProgress: (share: number) => void): Promise<ArrayBuffer> {
  const response = await fetch(BUILD.engineFile);
  if (!response.ok || !response.body) throw new Error(`the host answered ${response.status} for ${BUILD.engineFile}`);
  let arrived = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      arrived += chunk.length;
      onProgress(Math.min(arrived / BUILD.engineBytes, 1));
      next.enqueue(chunk);
    },
  });
  const bytes = await new Response(response.body.pipeThrough(counter)).arrayBuffer();
  if (new Uint8Array(bytes)[0] !== 0x1f) return bytes;
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}
