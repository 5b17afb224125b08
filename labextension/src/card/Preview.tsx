/** What the patch's runs gave in the shadow, drawn by JupyterLab's renderers as untrusted. */
import type { IOutput } from '@jupyterlab/nbformat';
import { OutputArea, OutputAreaModel } from '@jupyterlab/outputarea';
import type { IRenderMimeRegistry } from '@jupyterlab/rendermime';
import { MessageLoop } from '@lumino/messaging';
import { Widget } from '@lumino/widgets';
import React, { useLayoutEffect, useRef } from 'react';

import type { CellResult, Result } from '../protocol';
import { trans } from '../words';
import { useCard } from './context';
import { Around, CellLink, Fold, HERE } from './parts';

/** Other renderers, Vega's for one, fetch what the output tells them to. */
const INERT = /^(text\/|image\/(png|jpeg|gif|webp|bmp)$|application\/(json|vnd\.jupyter\.std))/;

export function Preview({ results }: { results: readonly CellResult[] }) {
  const { fix } = useCard();
  const shown = results.filter(({ result }) => result.status === 'ok' && result.outputs.length);
  const main = shown.findLast(({ cell_id }) => cell_id === fix.cellId) ?? shown.at(-1);
  const others = shown.filter(result => result !== main);
  return (
    <>
      {main && <Outputs {...main} />}
      {others.length > 0 && (
        <Fold summary={trans.__('Results of the other runs (%1)', others.length)}>
          {others.map((other, n) => (
            <Outputs key={n} {...other} />
          ))}
        </Fold>
      )}
    </>
  );
}

function Outputs({ cell_id, result }: CellResult) {
  const { fix } = useCard();
  const { rendermime } = fix.panel.content;
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const model = new OutputAreaModel({ trusted: false, values: inert(result) });
    const area = new OutputArea({ model, rendermime: offline(rendermime) });
    // Widget.attach refuses a host that a long notebook has taken off the page.
    host.current?.append(area.node);
    MessageLoop.sendMessage(area, Widget.Msg.AfterAttach);
    return () => {
      MessageLoop.sendMessage(area, Widget.Msg.AfterDetach);
      area.node.remove();
      area.dispose();
      model.dispose();
    };
  }, [result, rendermime]);
  return (
    <div className="na-box">
      <div className="na-box-head">
        <span>
          <Around text={trans.__('What %1 gave in the trial', HERE)}>
            {cell_id ? <CellLink id={cell_id} /> : trans.__('the reload')}
          </Around>
        </span>
      </div>
      <div ref={host} className="na-preview" tabIndex={0} />
    </div>
  );
}

function inert({ outputs }: Result): IOutput[] {
  return outputs.map(output => {
    const data = Object.entries(output.data ?? {}).filter(([mime]) => INERT.test(mime));
    return output.data ? { ...output, data: Object.fromEntries(data) } : output;
  }) as IOutput[];
}

/** An image's address would carry data out of the jail, through the browser, before approval. */
function offline(rendermime: IRenderMimeRegistry): IRenderMimeRegistry {
  const sanitize = (dirty: string) => {
    const clean = rendermime.sanitizer.sanitize(dirty);
    const { body } = new DOMParser().parseFromString(`<body>${clean}`, 'text/html');
    for (const element of body.querySelectorAll('*')) {
      for (const { name, value } of [...element.attributes]) {
        const address = ['src', 'srcset', 'poster', 'background'].includes(name);
        const inline = name === 'src' && value.startsWith('data:image/');
        if ((address && !inline) || (name === 'style' && /url|image|\\/i.test(value))) {
          element.removeAttribute(name);
        }
      }
    }
    // eslint-disable-next-line no-restricted-syntax -- This reads, and the result is sanitized.
    return rendermime.sanitizer.sanitize(body.innerHTML);
  };
  return rendermime.clone({ sanitizer: { sanitize } });
}
