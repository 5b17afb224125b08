/** The states of the card from approval to undo. */
import React from 'react';

import { wasInterrupted, type Story } from '../fix/story';
import type * as P from '../protocol';
import { trans, undoLimits } from '../words';
import { useCard } from './context';
import { Concerns, NextErrors } from './findings';
import { Icon } from './Icon';
import { Button, CloseButton, Head, Note, Notes, Sentences, type HeadProps } from './parts';
import { TryAgain } from './TalkBack';

export function Applying() {
  const { fix } = useCard();
  if (fix.busy) {
    const text = trans.__('Running in your kernel');
    return (
      <Head tone="info" icon="spinner" badge={trans.__('Applying')} text={text}>
        <Button always onClick={() => fix.interrupt()}>
          {trans.__('Interrupt')}
        </Button>
      </Head>
    );
  }
  const text = trans.__(
    'This fix was approved, but this page did not see it finish. Some of its edits and runs may be missing.',
  );
  return <Undoable tone="warn" icon="warning" badge={trans.__('Unfinished')} text={text} />;
}

export function Applied({ applied, story }: { applied: P.Applied; story: Story }) {
  const { error, differences, irreversible } = applied;
  const { proposal } = story;
  const failed = error && !wasInterrupted(applied);
  return (
    <>
      <Undoable {...headOf(applied, story)} />
      {failed && (
        <Note tone="bad">
          <code>{`${error.name}: ${error.message.slice(0, 500)}`}</code>
        </Note>
      )}
      {differences.length > 0 && (
        <Note tone="warn">
          {trans.__("The live result differs from the trial's:")}
          <Sentences texts={differences} />
        </Note>
      )}
      {proposal && !error && <Concerns concerns={proposal.concerns} />}
      {proposal && !error && <NextErrors proposal={proposal} />}
      <Notes texts={irreversible} />
      {failed && <TryAgain />}
    </>
  );
}

function headOf(applied: P.Applied, { proposal, ran }: Story): HeadProps {
  if (wasInterrupted(applied)) {
    const text = trans.__('The fix is in place, but its runs did not finish.');
    return { tone: 'warn', icon: 'warning', badge: trans.__('Interrupted'), text };
  }
  if (applied.error) {
    const text = trans.__('The fix is in place, but a run failed. Nothing after it was run.');
    return { tone: 'bad', icon: 'warning', badge: trans.__('Run failed'), text };
  }
  const badge = ran ? trans.__('Applied') : trans.__('Applied, not run');
  return applied.differences.length
    ? { tone: 'warn', icon: 'warning', badge, text: proposal?.cause }
    : { tone: 'good', icon: 'check', badge, text: proposal?.cause };
}

function Undoable(head: HeadProps) {
  const { fix } = useCard();
  return (
    <Head {...head}>
      <Button onClick={() => fix.undo()}>
        <Icon name="undo" />
        {trans.__('Undo')}
      </Button>
      <CloseButton />
    </Head>
  );
}

export function Undone({ undone: { restored, kept } }: { undone: P.Undone }) {
  const { fix } = useCard();
  const names = restored.map(name => `\`${name}\``).join(', ');
  const text = names
    ? trans.__('The fix is taken back, and these variables are as they were: %1.', names)
    : trans.__('The fix is taken back.');
  return (
    <>
      <Head tone="plain" icon="undo" badge={trans.__('Undone')} text={text}>
        <CloseButton />
      </Head>
      <Notes tone="warn" texts={[...fix.keptCells, ...kept]} />
      {fix.feed?.story.ran && <p className="na-muted">{undoLimits()}</p>}
      <TryAgain />
    </>
  );
}
