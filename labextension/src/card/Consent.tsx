import React from 'react';

import { trans } from '../words';
import { useCard } from './context';
import { Button, Head, Sentences } from './parts';

/** The first use of an endpoint: what will be sent, and where. */
export function Consent({ answer }: { answer: (allowed: boolean) => void }) {
  const { view, endpoint } = useCard().fix.settings;
  if (!view) {
    return null;
  }
  const { model, repairs, send_values, send_plots } = view.settings;
  const text = repairs
    ? trans.__('If the built-in repairs fall short, this goes to `%1` at `%2`:', model, endpoint)
    : trans.__('This goes to `%1` at `%2`:', model, endpoint);
  const sent = [
    trans.__('The error, the code and text of the cells that matter, and an outline of the rest.'),
    trans.__('Your own modules that the error runs through, your house rules and your hints.'),
    send_values
      ? trans.__(
          'The types, shapes and columns of variables, and what the code that it tries prints.',
        )
      : trans.__('The types, shapes and columns of variables, without their values.'),
    ...(send_plots ? [trans.__('Plots that the code that it tries draws.')] : []),
  ];
  return (
    <div className="na-card">
      <div className="na-card-body na-stack">
        <Head tone="info" icon="info" badge={trans.__('First use')} text={text} />
        <Sentences texts={sent} />
        <p className="na-muted">
          {trans.__(
            'Saved outputs are never sent. Keys and passwords that are recognised are replaced first. The card shows each request as it was sent.',
          )}
        </p>
        <div className="na-row">
          <Button kind="primary" always onClick={() => answer(true)}>
            {trans.__('Agree and continue')}
          </Button>
          <Button always onClick={() => answer(false)}>
            {trans.__('Cancel')}
          </Button>
        </div>
      </div>
    </div>
  );
}
