import React from 'react';

import type { ConsentRequest } from '../fix/cellFix';
import type { SettingsView } from '../protocol';
import { endpointOf } from '../settings/store';
import { trans } from '../words';
import { Button, Head, Sentences } from './parts';

/** The first use of a model, or of new settings for it: what will be sent, and where. */
export function Consent({ view, answer }: ConsentRequest) {
  const { send_values, send_plots } = view.settings;
  const sent = [
    trans.__('The error, the code and text of the cells that matter, and an outline of the rest.'),
    trans.__('Your own modules that the error runs through, your house rules and your hints.'),
    send_values
      ? trans.__(
          'The types, shapes and columns of variables, and any values that its trials print.',
        )
      : trans.__('The types, shapes and columns of variables, without their values.'),
  ];
  if (send_values && send_plots) {
    sent.push(trans.__('The plots that its trials draw.'));
  }
  return (
    <div className="na-card">
      <div className="na-card-body na-stack">
        <Head tone="info" icon="info" badge={trans.__('First use')} text={destination(view)} />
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

export function destination({ settings, presets }: SettingsView): string {
  const { model, cheap_model, repairs, proxy } = settings;
  const models =
    cheap_model && cheap_model !== model
      ? trans.__('`%1` and `%2`', cheap_model, model)
      : `\`${model}\``;
  const endpoint = `\`${endpointOf(settings, presets)}\``;
  const place = proxy ? trans.__('%1, through your proxy', endpoint) : endpoint;
  return repairs
    ? trans.__('If the built-in repairs fall short, this goes to %1 at %2:', models, place)
    : trans.__('This goes to %1 at %2:', models, place);
}
