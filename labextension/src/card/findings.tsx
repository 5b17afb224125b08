/** What the verifier found, which several states of the card show. */
import React from 'react';

import type { Concern, Proposal } from '../protocol';
import { trans } from '../words';
import { useCard } from './context';
import { Around, Button, CellLink, HERE, Note, Sentence } from './parts';

export function Concerns({ concerns }: { concerns: readonly Concern[] }) {
  const { fix } = useCard();
  return concerns.map(({ message, cell_id }, n) => (
    <Note key={n} tone="warn">
      <Sentence text={message} />
      {cell_id && cell_id !== fix.cellId && (
        <Around text={trans.__(' See %1.', HERE)}>
          <CellLink id={cell_id} />
        </Around>
      )}
    </Note>
  ));
}

/** Why there was no trial, and what the user can grant so that there is one. */
export function Obstacle({ proposal: { why, needs, verdict } }: { proposal: Proposal }) {
  const { fix } = useCard();
  const moreTime = needs === 'time' && !fix.settings.view?.locked.includes('trial_seconds');
  const refused = verdict === 'unverified' && !moreTime && fix.feed?.story.refused;
  if (!why && needs !== 'network' && !moreTime) {
    return null;
  }
  return (
    <Note tone={verdict === 'unverified' || needs ? 'warn' : 'info'}>
      <div className="na-stack">
        <p>
          <Sentence text={why} />
        </p>
        {needs === 'network' && (
          <div className="na-row">
            <Button onClick={() => fix.grant('network')}>{trans.__('Try with the network')}</Button>
            {trans.__(
              'It stays open for this fix. What a trial does to remote systems is then real.',
            )}
          </div>
        )}
        {refused && (
          <div className="na-row">
            <Button onClick={() => fix.revise(null)}>{trans.__('Ask me again')}</Button>
          </div>
        )}
        {moreTime && (
          <div className="na-row">
            <Button onClick={() => fix.grant('time')}>{trans.__('Try with more time')}</Button>
          </div>
        )}
      </div>
    </Note>
  );
}

export function NextErrors({ proposal }: { proposal: Proposal }) {
  return proposal.next_errors.map(([id, { name, message }]) => (
    <Note key={id}>
      <Around text={trans.__('Further down, %1 has an error of its own:', HERE)}>
        <CellLink id={id} />
      </Around>{' '}
      <code title={message}>{`${name}: ${gist(message)}`}</code>
    </Note>
  ));
}

function gist(message: string): string {
  const [sentence = ''] = message.split(/\n|\. /);
  return sentence.length > 80 ? `${sentence.slice(0, 80)}…` : sentence;
}
