import { Annotation, send, State } from './api';

const PAUSE_MS = 250;
const RETRY_MS = 3000;

/** Saves annotations as they are typed, in order, and keeps trying until each is safe. */
export class Saver {
  problem = '';
  private written = new Map<string, Annotation>();
  private waiting = new Map<string, [string, Annotation]>();
  private timer = 0;
  private queue = Promise.resolve();

  constructor(private changed: (state?: State) => void) {
    addEventListener('beforeunload', event => {
      if (this.busy) {
        void this.flush();
        event.preventDefault();
      }
    });
  }

  get busy(): boolean {
    return this.waiting.size > 0;
  }

  /** What was typed on this page, which is newer than any reply that is on its way. */
  latest(trace: string, reviewer: string): Annotation | undefined {
    return this.written.get(`${trace} ${reviewer}`);
  }

  save(trace: string, annotation: Annotation): void {
    const key = `${trace} ${annotation.reviewer}`;
    this.written.set(key, annotation);
    this.waiting.set(key, [trace, annotation]);
    this.schedule(PAUSE_MS);
    this.changed();
  }

  flush(): Promise<void> {
    return (this.queue = this.queue.then(() => this.sendWaiting()));
  }

  async rename(reviewer: string, old: string, name: string): Promise<void> {
    await this.flush();
    const state = await send('POST', 'rename', { reviewer, old, new: name });
    for (const [key, annotation] of this.written) {
      if (annotation.reviewer === reviewer && tidy(annotation.category) === old) {
        this.written.set(key, { ...annotation, category: name });
      }
    }
    this.changed(state);
  }

  private schedule(delay: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.flush(), delay);
  }

  private async sendWaiting(): Promise<void> {
    let state: State | undefined;
    let problem = '';
    for (const [key, entry] of [...this.waiting]) {
      try {
        state = await send('PUT', `traces/${entry[0]}/annotation`, entry[1]);
        if (this.waiting.get(key) === entry) {
          this.waiting.delete(key);
        }
      } catch (error) {
        problem = (error as Error).message;
        this.schedule(RETRY_MS);
      }
    }
    this.problem = problem;
    this.changed(state);
  }
}

function tidy(name: string): string {
  return name.trim().replace(/\s+/g, ' ');
}
