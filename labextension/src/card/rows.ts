/** A diff as rows of pieces, each piece with one syntax colour and marked or not. */
import { diffArrays } from 'diff';

export interface Token {
  text: string;
  className: string;
}

export interface Piece extends Token {
  marked: boolean;
}

export interface Row {
  kind: 'same' | 'removed' | 'added';
  number: number;
  pieces: Piece[];
}

const WORD = /[\p{L}\p{N}\p{M}_]+| +|[^]/gu;
const CONTEXT = 2;
const TIMEOUT = { timeout: 200 };

/** A source's lines, with a class and a mark for each of its characters. */
class Side {
  readonly lines: string[];
  private readonly classes: string[];
  private readonly marks = new Set<number>();
  private line = 0;
  private offset = 0;

  constructor(tokens: readonly Token[] | null) {
    const text = tokens?.map(token => token.text).join('');
    this.lines = text?.split('\n') ?? [];
    this.classes = (tokens ?? []).flatMap(token => Array(token.text.length).fill(token.className));
  }

  /** The words of the next `count` lines. */
  words(count: number): string[] {
    const text = this.lines.slice(this.line, this.line + count).join('\n');
    return text.match(WORD) ?? [];
  }

  mark(from: number, length: number): void {
    for (let at = from; at < from + length; at++) {
      this.marks.add(this.offset + at);
    }
  }

  take(count: number, kind: Row['kind']): Row[] {
    return this.lines.slice(this.line, this.line + count).map(line => {
      const pieces: Piece[] = [];
      for (const text of line.replace(/\r$/, '').split('')) {
        const [className = '', marked] = [this.classes[this.offset], this.marks.has(this.offset)];
        const last = pieces.at(-1);
        if (last?.className === className && last.marked === marked) {
          last.text += text;
        } else {
          pieces.push({ text, className, marked });
        }
        this.offset++;
      }
      this.offset += line.endsWith('\r') ? 2 : 1;
      return { kind, number: ++this.line, pieces };
    });
  }
}

export function diffRows(before: readonly Token[] | null, after: readonly Token[]): Row[] {
  const [old, next] = [new Side(before), new Side(after)];
  const parts = diffArrays(old.lines, next.lines, TIMEOUT) ?? [
    { removed: true, added: false, count: old.lines.length },
    { removed: false, added: true, count: next.lines.length },
  ];
  return parts.flatMap(({ removed, added, count }, n) => {
    if (removed) {
      const following = parts[n + 1];
      if (following?.added) {
        markWords(old, count, next, following.count);
      }
      return old.take(count, 'removed');
    }
    if (!added) {
      old.take(count, 'same');
    }
    return next.take(count, added ? 'added' : 'same');
  });
}

/** The rows near a change, with each longer stretch of the others as its number of lines. */
export function folded(rows: readonly Row[]): (Row | number)[] {
  const result: (Row | number)[] = [];
  let far: Row[] = [];
  const fold = () => {
    result.push(...(far.length > 1 ? [far.length] : far));
    far = [];
  };
  for (const [n, row] of rows.entries()) {
    const around = rows.slice(Math.max(0, n - CONTEXT), n + CONTEXT + 1);
    if (around.some(({ kind }) => kind !== 'same')) {
      fold();
      result.push(row);
    } else {
      far.push(row);
    }
  }
  fold();
  return result;
}

function markWords(old: Side, removed: number, next: Side, added: number): void {
  let [oldAt, nextAt] = [0, 0];
  const parts = diffArrays(old.words(removed), next.words(added), TIMEOUT) ?? [];
  for (const [n, part] of parts.entries()) {
    const text = part.value.join('');
    const { length } = text;
    // A space that happens to match would cut one change in two.
    const isLoneSpace = text === ' ' && !part.added && !part.removed;
    const is = (side: 'added' | 'removed') =>
      part[side] || (isLoneSpace && parts[n - 1]?.[side] && parts[n + 1]?.[side]);
    if (is('removed')) {
      old.mark(oldAt, length);
    } else if (is('added')) {
      next.mark(nextAt, length);
    }
    oldAt += part.added ? 0 : length;
    nextAt += part.removed ? 0 : length;
  }
}
