import type { RunError } from '../protocol';

const REMEMBERED = 200;

/** Tells errors that this kernel raised from those that were saved in the file. */
export class LiveErrors {
  private readonly seen = new Set<string>();
  private cells = new Set<string>();

  /** Every page that is connected hears the kernel's errors, a collaborator's too. */
  heard(error: RunError): void {
    this.seen.delete(key(error));
    this.seen.add(key(error));
    for (const oldest of [...this.seen].slice(0, -REMEMBERED)) {
      this.seen.delete(oldest);
    }
  }

  /** The cells whose last run failed, which the server knows from before this page was loaded. */
  recall(cellIds: readonly string[]): void {
    this.cells = new Set(cellIds);
  }

  forget(): void {
    this.seen.clear();
    this.cells.clear();
  }

  has(cellId: string, error: RunError): boolean {
    return this.cells.has(cellId) || this.seen.has(key(error));
  }
}

function key({ name, message, traceback }: RunError): string {
  return [name, message, ...traceback].map(part => String(part).slice(0, 500)).join('\n');
}
