/** A proposal that can be applied: the cause and doubts first, then the plan, then the decision. */
import React, { Fragment, useState } from 'react';

import type { Draft } from '../fix/draft';
import { cellById } from '../notebook/cells';
import { fits } from '../notebook/edits';
import type { Effect, Proposal } from '../protocol';
import { duration, effectName, trans, verdictMeaning, verdictName } from '../words';
import { ChangeView } from './ChangeView';
import { useCard } from './context';
import { Concerns, NextErrors, Obstacle } from './findings';
import { Around, Button, CellLink, Check, Head, HERE, Note, Notes, Sentence } from './parts';
import { Preview } from './Preview';
import { TryAgain } from './TalkBack';

/** From here on the expected time is shown, and applying without running is offered up front. */
const LONG_SECONDS = 15;

export function Review({ draft }: { draft: Draft }) {
  const { fix } = useCard();
  const { proposal } = draft;
  const { verdict, cause, shadow } = proposal;
  const stale = !fits(fix.panel, proposal.patch) && !fix.busy;
  // The verdict and the trial's results are about the patch as it was tried, and no other.
  const tried = !draft.differs && !stale;
  return (
    <>
      {tried ? (
        <Head
          tone={verdict === 'verified' ? 'good' : 'warn'}
          icon={verdict === 'verified' ? 'check' : 'warning'}
          badge={verdictName(verdict)}
          meaning={verdictMeaning(verdict)}
          text={cause}
        />
      ) : (
        <Head tone="plain" icon="info" badge={trans.__('Not checked')} text={cause} />
      )}
      <Concerns concerns={proposal.concerns} />
      {tried && <Obstacle proposal={proposal} />}
      <Notes texts={shadow?.caveats ?? []} />
      {draft.changes.map((change, n) => (
        <ChangeView key={n} draft={draft} change={change} />
      ))}
      {stale && <Notes texts={[trans.__('A cell that this edits has changed since the trial.')]} />}
      {tried ? (
        <>
          <Preview results={proposal.results} />
          <NextErrors proposal={proposal} />
          <Effects draft={draft} />
          <Decision draft={draft} />
        </>
      ) : (
        <Recheck draft={draft} />
      )}
    </>
  );
}

function Effects({ draft }: { draft: Draft }) {
  const { effects } = draft.proposal;
  const list = (shown: Effect[]) => (
    <ul className="na-list">
      {shown.map(({ kind, detail }, n) => (
        <li key={n}>
          <strong>{effectName(kind)}</strong> <Sentence text={detail} />
        </li>
      ))}
    </ul>
  );
  const [added, known] = [effects.filter(e => e.added), effects.filter(e => !e.added)];
  return (
    <>
      {known.length > 0 && (
        <Note>
          {trans.__('Running does this, as your code already did:')}
          {list(known)}
        </Note>
      )}
      {added.length > 0 && (
        <Note tone="warn">
          {trans.__('The fix adds this, which your code did not do:')}
          {list(added)}
          <Check checked={draft.effectsAllowed} onChange={yes => (draft.effectsAllowed = yes)}>
            <strong>{trans.__('Allow these effects')}</strong>
          </Check>
        </Note>
      )}
    </>
  );
}

export function offersNoRunUpFront({ verdict, expected_seconds }: Proposal): boolean {
  return verdict === 'unverified' || expected_seconds >= LONG_SECONDS;
}

export function ApplyWithoutRunning({ draft }: { draft: Draft }) {
  const { fix } = useCard();
  return draft.changes.length ? (
    <Button disabled={!fix.canApply} onClick={() => fix.apply(false)}>
      {trans.__('Apply without running')}
    </Button>
  ) : null;
}

function Decision({ draft }: { draft: Draft }) {
  const { fix } = useCard();
  const [retrying, setRetrying] = useState(!!fix.hint);
  const hinting = fix.settings.hasModel;
  return (
    <>
      <div className="na-row">
        <Button kind="primary" disabled={!draft.confirmed} onClick={() => fix.apply()}>
          {trans.__('Apply and run')}
        </Button>
        {offersNoRunUpFront(draft.proposal) && <ApplyWithoutRunning draft={draft} />}
        <Button onClick={() => fix.reject()}>{trans.__('Reject')}</Button>
        <Plan proposal={draft.proposal} />
        {!retrying && (
          <Button kind="link" onClick={() => (hinting ? setRetrying(true) : fix.retry())}>
            {hinting ? trans.__('Try again…') : trans.__('Try again')}
          </Button>
        )}
      </div>
      {retrying && <TryAgain focus={!fix.hint} />}
    </>
  );
}

function Plan({ proposal: { patch, expected_seconds } }: { proposal: Proposal }) {
  const { panel } = useCard().fix;
  const isTail = (id: string, source: string) => {
    const edit = patch.edits.find(({ cell_id }) => cell_id === id);
    return source !== (edit?.source ?? cellById(panel, id)?.model.sharedModel.getSource());
  };
  return (
    <span className="na-plan na-muted">
      {patch.runs.length > 0 && (
        <Around text={trans.__('Runs %1', HERE)}>
          {patch.runs.map(({ cell_id, source }, n) => (
            <Fragment key={n}>
              {n > 0 && ' → '}
              <span title={source}>
                {cell_id ? <CellLink id={cell_id} /> : trans.__('a reload of your module')}
                {cell_id && isTail(cell_id, source) && trans.__(' (from where it failed)')}
              </span>
            </Fragment>
          ))}
        </Around>
      )}
      {expected_seconds >= LONG_SECONDS && ` · ${trans.__('about %1', duration(expected_seconds))}`}
    </span>
  );
}

function Recheck({ draft }: { draft: Draft }) {
  const { fix } = useCard();
  const { patch } = draft;
  const empty = draft.differs && !patch.edits.length && !patch.files.length;
  return (
    <div className="na-row">
      <Button
        kind="primary"
        disabled={empty}
        onClick={() => fix.revise(draft.differs ? patch : null)}
      >
        {trans.__('Check again')}
      </Button>
      <Button onClick={() => fix.reject()}>{trans.__('Reject')}</Button>
      <span className="na-plan na-muted">
        {empty ? trans.__('No edit is left.') : trans.__('What is applied must be tried first.')}
      </span>
      {draft.differs && (
        <Button kind="link" onClick={() => fix.update(() => draft.reset())}>
          {trans.__('Discard my changes')}
        </Button>
      )}
    </div>
  );
}
