/** Making an approved patch's edits in the notebook, and taking them back. */
import { isCodeCellModel, type ICellModel } from '@jupyterlab/cells';
import type { IOutput } from '@jupyterlab/nbformat';
import type { NotebookPanel } from '@jupyterlab/notebook';

import type { Patch } from '../protocol';
import { trans } from '../words';
import { cellById, indexOf, isEditable, METADATA_KEY } from './cells';

/** Whether every cell that the patch replaces or follows is still as it was. */
export function fits(panel: NotebookPanel, { edits }: Patch): boolean {
  return edits.every(({ cell_id, before, after }) => {
    const model = cellById(panel, cell_id)?.model;
    if (before === null) {
      const anchored = after === null || cellById(panel, after);
      return !model && (anchored || edits.some(edit => edit.cell_id === after && !edit.before));
    }
    return model && isEditable(model) && model.sharedModel.getSource() === before;
  });
}

interface Shown {
  outputs: IOutput[];
  count: number | null;
  trusted: boolean;
  /** The count that the patch's run left. Any other means that the user has run the cell since. */
  countAfter?: number | null;
}

/** One application of a patch. After a reload, a new one can still undo the sources. */
export class Application {
  private readonly records = new Map<string, unknown>();
  private readonly shown = new Map<string, Shown>();

  constructor(
    private readonly panel: NotebookPanel,
    private readonly patch: Patch,
  ) {}

  edit(record: object): void {
    for (const { cell_id } of this.patch.runs) {
      const model = this.codeModel(cell_id);
      if (model) {
        const { outputs, executionCount: count, trusted } = model;
        this.shown.set(model.id, { outputs: outputs.toJSON(), count, trusted });
      }
    }
    this.keepingActiveCell(() => {
      for (const { cell_id: id, source, before, after } of this.patch.edits) {
        if (before === null) {
          const cell = { id, cell_type: 'code', source, metadata: { trusted: true } };
          this.panel.model?.sharedModel.insertCell(indexOf(this.panel, after) + 1, cell);
        }
        const model = cellById(this.panel, id)?.model;
        if (model) {
          this.records.set(id, model.getMetadata(METADATA_KEY));
          rewrite(model, source);
          model.setMetadata(METADATA_KEY, record);
        }
      }
    });
  }

  ran(): void {
    for (const [id, shown] of this.shown) {
      shown.countAfter = this.codeModel(id)?.executionCount;
    }
  }

  /** Gives a sentence for each cell that is left alone because the user has changed it. */
  undo(): string[] {
    const changed: string[] = [];
    this.keepingActiveCell(() => {
      for (const { cell_id: id, source, before } of this.patch.edits) {
        const model = cellById(this.panel, id)?.model;
        const now = model?.sharedModel.getSource();
        if (!model) {
          continue;
        } else if (now !== source && now !== before) {
          changed.push(id);
        } else if (before === null) {
          this.panel.model?.sharedModel.deleteCell(indexOf(this.panel, id));
        } else {
          rewrite(model, before);
          const record = this.records.get(id);
          if (record === undefined) {
            model.deleteMetadata(METADATA_KEY);
          } else {
            model.setMetadata(METADATA_KEY, record);
          }
        }
      }
    });
    for (const [id, { outputs, count, trusted, countAfter }] of this.shown) {
      const model = this.codeModel(id);
      if (model && model.executionCount === countAfter && !changed.includes(id)) {
        model.outputs.clear();
        model.trusted = trusted;
        outputs.forEach(output => model.outputs.add(output));
        model.executionCount = count;
      }
    }
    return changed.map(id =>
      trans.__('Cell %1 was left as it is: you have edited it since.', indexOf(this.panel, id) + 1),
    );
  }

  private codeModel(id: string | null) {
    const model = cellById(this.panel, id)?.model;
    return model && isCodeCellModel(model) ? model : undefined;
  }

  private keepingActiveCell(change: () => void): void {
    const id = this.panel.content.activeCell?.model.id ?? null;
    change();
    const index = indexOf(this.panel, id);
    if (index >= 0) {
      this.panel.content.activeCellIndex = index;
    }
  }
}

/** Changes only the range that differs, so that cursors, collaborators' too, stay in place. */
function rewrite({ sharedModel }: ICellModel, source: string): void {
  // By code point: a range that splits a surrogate pair corrupts the shared text.
  const [old, next] = [[...sharedModel.getSource()], [...source]];
  const shortest = Math.min(old.length, next.length);
  let head = 0;
  while (head < shortest && old[head] === next[head]) {
    head++;
  }
  let tail = 0;
  while (tail < shortest - head && old.at(-1 - tail) === next.at(-1 - tail)) {
    tail++;
  }
  const offset = (end: number) => old.slice(0, end).join('').length;
  const text = next.slice(head, next.length - tail).join('');
  if (text || head < old.length - tail) {
    sharedModel.updateSource(offset(head), offset(old.length - tail), text);
  }
}
