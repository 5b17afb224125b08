/** Making an approved patch's runs in the live kernel. */
import { CodeCell } from '@jupyterlab/cells';
import { NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';
import { OutputArea } from '@jupyterlab/outputarea';
import type { KernelMessage } from '@jupyterlab/services';

import type { Run, RunError } from '../protocol';
import { trans } from '../words';
import { cellById, errorOf, INTERRUPT, toError } from './cells';

/** Stops at the first run that fails, and gives its error. `home` shows runs that have no cell. */
export async function runAll(
  panel: NotebookPanel,
  runs: readonly Run[],
  home: string,
  interrupt: AbortSignal,
): Promise<RunError | null> {
  const interrupted = toError({ ename: INTERRUPT });
  for (const run of runs) {
    // The kernel ignores an interrupt that falls between two runs.
    if (interrupt.aborted) {
      return interrupted;
    }
    const error = await runOne(panel, run, home).catch(unfinished);
    if (error) {
      return interrupt.aborted ? interrupted : error;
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
  if (!run.cell_id || run.source !== cell.model.sharedModel.getSource()) {
    return runUnder(panel, cell, run);
  }
  if (await NotebookActions.runCells(content, [cell], sessionContext)) {
    return null;
  }
  const now = cellById(panel, run.cell_id);
  return (now && errorOf(now.model)) ?? unfinished();
}

/** Runs code that is not the cell's whole source, with its output under the cell. */
async function runUnder(
  { sessionContext }: NotebookPanel,
  cell: CodeCell,
  run: Run,
): Promise<RunError | null> {
  const { model } = cell;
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
