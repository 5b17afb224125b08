/** The states of the card in which there is nothing to approve. */
import React from 'react';

import type { Story } from '../fix/story';
import type * as P from '../protocol';
import { trans, verdictName } from '../words';
import { useCard } from './context';
import { Icon } from './Icon';
import { Around, Button, CellLink, CloseButton, Fold, Head, HERE } from './parts';
import { Note, Notes, Sentence, Sentences, SettingsButton } from './parts';
import { Concerns, NextErrors, Obstacle } from './Review';
import { HintField, RuleCheck, TryAgain } from './TalkBack';

export function Question({ proposal }: { proposal: P.Proposal }) {
  const { fix } = useCard();
  const { cause, concerns } = proposal;
  const { text, choices } = proposal.question ?? { text: cause, choices: [] };
  const { hasModel } = fix.settings;
  const answer = () => fix.retry(fix.hint, text);
  return (
    <>
      <Head tone="info" icon="question" badge={verdictName('ask')} text={text}>
        <CloseButton />
      </Head>
      {cause && !text.includes(cause) && (
        <p className="na-muted">
          <Sentence text={cause} />
        </p>
      )}
      <Concerns concerns={concerns} />
      <div className="na-row">
        {choices.map((choice, n) => (
          <Button key={n} onClick={() => fix.choose(choice, text)}>
            <span>
              <Sentence text={choice.label} />
            </span>
          </Button>
        ))}
      </div>
      {hasModel && (
        <div className="na-row">
          <HintField label={trans.__('Answer in your own words')} onEnter={answer} />
          <Button disabled={!fix.hint.trim()} onClick={answer}>
            {trans.__('Answer')}
          </Button>
        </div>
      )}
      {!hasModel && !choices.some(choice => choice.patch) && (
        <div className="na-row">
          <span className="na-muted">
            {trans.__('No model is set. Edit the cell yourself, or set one to answer here.')}
          </span>
          <SettingsButton kind="primary" label={trans.__('Set a model')} />
        </div>
      )}
      {(hasModel || choices.length > 0) && <RuleCheck />}
    </>
  );
}

export function NothingFound({ proposal }: { proposal: P.Proposal }) {
  const { fix } = useCard();
  const { cause, why, needs, objections, evidence } = proposal;
  const lead = needs ? cause : why || cause;
  return (
    <>
      <Head tone="plain" icon="info" badge={verdictName('none')} text={lead}>
        <CloseButton />
      </Head>
      <Concerns concerns={objections} />
      {needs && <Obstacle proposal={proposal} />}
      {evidence.length > 0 && (
        <Fold summary={trans.__('What was tried')}>
          <Sentences texts={evidence} />
        </Fold>
      )}
      <Earlier />
      {fix.settings.hasModel ? (
        <TryAgain />
      ) : (
        <div className="na-row">
          <SettingsButton kind="primary" label={trans.__('Set a model')} />
          <Button onClick={() => fix.retry()}>{trans.__('Try again')}</Button>
        </div>
      )}
    </>
  );
}

/** A way back, when an altered patch, a second try or a check came to nothing. */
function Earlier() {
  const { fix } = useCard();
  const usable = fix.feed?.story.usable;
  return usable ? (
    <div className="na-row">
      <Button kind="link" onClick={() => fix.revise(usable.patch)}>
        {trans.__('Check the earlier fix again')}
      </Button>
    </div>
  ) : null;
}

export function Hint({ hint: { text, cell_id, line } }: { hint: P.Explained }) {
  return (
    <>
      <Head tone="info" icon="info" badge={trans.__('Hint')} text={text}>
        <CloseButton />
      </Head>
      <p>
        <Around text={trans.__('Look at %1.', HERE)}>
          <CellLink id={cell_id} line={line} />
        </Around>
      </p>
    </>
  );
}

export function Ended({ badge, text, failed }: { badge: string; text: string; failed?: boolean }) {
  const { fix } = useCard();
  return (
    <>
      <Head tone={failed ? 'bad' : 'plain'} icon={failed ? 'warning' : 'info'} {...{ badge, text }}>
        {failed && fix.settings.hasModel && (
          <SettingsButton kind="link" label={trans.__('Settings')} />
        )}
        <CloseButton />
      </Head>
      <Earlier />
      <TryAgain />
    </>
  );
}

function UndoButton() {
  const { fix } = useCard();
  return (
    <Button onClick={() => fix.undo()}>
      <Icon name="undo" />
      {trans.__('Undo')}
    </Button>
  );
}

export function Applying() {
  const { fix } = useCard();
  if (fix.busy) {
    const interrupt = () => fix.panel.sessionContext.session?.kernel?.interrupt();
    const text = trans.__('Running in your kernel');
    return (
      <Head tone="info" icon="spinner" badge={trans.__('Applying')} text={text}>
        <Button always onClick={interrupt}>
          {trans.__('Interrupt')}
        </Button>
      </Head>
    );
  }
  const text = trans.__(
    'This fix was approved, but this page did not see it finish. Some of its edits and runs may be missing.',
  );
  return (
    <Head tone="warn" icon="warning" badge={trans.__('Unfinished')} text={text}>
      <UndoButton />
      <CloseButton />
    </Head>
  );
}

export function Applied({ applied, story }: { applied: P.Applied; story: Story }) {
  const { error, differences, irreversible } = applied;
  const { proposal, ran } = story;
  const doubtful = !!error || differences.length > 0;
  const stopped = trans.__('The edits were made, but a run failed, and nothing after it was run.');
  return (
    <>
      <Head
        tone={error ? 'bad' : doubtful ? 'warn' : 'good'}
        icon={doubtful ? 'warning' : 'check'}
        badge={
          error ? trans.__('Run failed') : ran ? trans.__('Applied') : trans.__('Applied, not run')
        }
        text={error ? stopped : proposal?.cause}
      >
        <UndoButton />
        <CloseButton />
      </Head>
      {error && (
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
      {irreversible.length > 0 && (
        <Note>
          {trans.__('Undo cannot put everything back:')}
          <Sentences texts={irreversible} />
        </Note>
      )}
      {error && <TryAgain />}
    </>
  );
}

export function Undone({ undone: { restored, kept } }: { undone: P.Undone }) {
  const { fix } = useCard();
  const names = restored.map(name => `\`${name}\``).join(', ');
  const text = names
    ? trans.__('The edits are taken back, and these variables are as they were: %1.', names)
    : trans.__('The edits are taken back.');
  return (
    <>
      <Head tone="plain" icon="undo" badge={trans.__('Undone')} text={text}>
        <CloseButton />
      </Head>
      <Notes tone="warn" texts={[...fix.keptCells, ...kept]} />
      <Earlier />
      <TryAgain />
    </>
  );
}
