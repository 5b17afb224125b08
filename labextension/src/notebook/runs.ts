/** Making an approved patch's runs in the live kernel. */
import { CodeCell } from '@jupyterlab/cells';
import { NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';
import { OutputArea } from '@jupyterlab/outputarea';
import type { KernelMessage } from '@jupyterlab/services';

import type { Run, RunError } from '../protocol';
import { trans } from '../words';
import { cellById, errorOf, toError } from './cells';

/** Stops at the first run that fails, and gives its error. `home` shows runs that have no cell. */
export async function runAll(
  panel: NotebookPanel,
  runs: readonly Run[],
  home: string,
): Promise<RunError | null> {
  for (const run of runs) {
    const error = await runOne(panel, run, home).catch(unfinished);
    if (error) {
      return error;
    }
  }
  return null;
}

async function runOne(panel: NotebookPanel, run: Run, home: string): Promise<RunError | null> {
  const { content, sessionContext } = panel;
  const cell = cellById(panel, run.cell_id ?? home);
  if (!(cell instanceof CodeCell) || !sessionContext.session?.kernel) {
    return unfinished();
  }
  const { model } = cell;
  if (run.cell_id && run.source === model.sharedModel.getSource()) {
    const ok = await NotebookActions.runCells(content, [cell], sessionContext);
    if (ok) {
      return null;
    }
    const now = cellById(panel, run.cell_id);
    return (now && errorOf(now.model)) ?? unfinished();
  }
  // What the cell printed before it failed, such as an hour's training log, is not made again.
  const earlier = model.outputs.toJSON().filter(output => output.output_type !== 'error');
  const metadata = run.cell_id ? { cellId: run.cell_id } : undefined;
  const running = OutputArea.execute(run.source, cell.outputArea, sessionContext, metadata);
  earlier.forEach(output => model.outputs.add(output));
  model.executionState = 'running';
  let reply: KernelMessage.IExecuteReplyMsg | undefined;
  try {
    reply = await running;
  } finally {
    if (!model.isDisposed) {
      model.executionCount = reply?.content.execution_count ?? null;
      model.executionState = 'idle';
    }
  }
  if (reply?.content.status === 'error') {
    const { ename, evalue, traceback } = reply.content;
    return toError({ ename, evalue, traceback });
  }
  return reply?.content.status === 'ok' ? null : unfinished();
}

function unfinished(): RunError {
  return toError({
    ename: 'Aborted',
    evalue: trans.__('A run did not finish: the kernel stopped, or its cell was moved or deleted.'),
  });
}
