import React, { useRef } from 'react';

import { Listing } from './api';

const VIEWS = { '': 'Read and label', charts: 'Charts' };
const EXPORTS = [
  ['csv', 'traces.csv', 'Spreadsheet (CSV)', 'A row for each trace and reviewer.'],
  ['jsonl', 'traces.jsonl', 'Everything (JSON Lines)', 'Traces and labels, to share or to keep.'],
  ['chat', 'examples.jsonl', 'Fine-tuning examples', 'Approved fixes that nobody has failed.'],
];
const KEYS = [
  ['J / K', 'Next or previous trace'],
  ['N', 'Next trace that you have not labelled'],
  ['↓ / ↑', 'Scroll the trace'],
  ['P / F', 'Pass or fail. Press it again to clear it'],
  ['1 to 9', 'Mark the first step that went wrong'],
  ['S', 'Choose that step from a list'],
  ['C', 'Name the failure category'],
  ['W', 'Write a note'],
  ['Esc', 'Leave a field'],
  ['Ctrl + Enter', 'Leave a field and go to the next unlabelled trace'],
  ['/', 'Search'],
];

interface Props {
  view: string;
  listing?: Listing;
  reviewer: string;
  onView(view: string): void;
  onReviewer(name: string): void;
  onExport(form: string, file: string): void;
}

export function Header({ view, listing, reviewer, onView, onReviewer, onExport }: Props) {
  const keys = useRef<HTMLDialogElement>(null);
  const exports = useRef<HTMLDialogElement>(null);
  const total = listing?.total.toLocaleString() ?? 0;
  return (
    <header>
      <h1>
        Notebook Agent <span>Review</span>
      </h1>
      <nav aria-label="Views">
        {Object.entries(VIEWS).map(([name, title]) => (
          <button key={name} aria-current={view === name} onClick={() => onView(name)}>
            {title}
          </button>
        ))}
      </nav>
      {listing && listing.to_label > 0 && (
        <label className="progress">
          <progress value={listing.labelled} max={listing.to_label} />
          You have labelled {listing.labelled.toLocaleString()} of{' '}
          {listing.to_label.toLocaleString()}
        </label>
      )}
      <label className="reviewer">
        Reviewer
        <input
          key={reviewer}
          defaultValue={reviewer}
          maxLength={100}
          onBlur={event => onReviewer(event.target.value.trim())}
          onKeyDown={event => event.key === 'Enter' && event.currentTarget.blur()}
        />
      </label>
      <button onClick={() => exports.current?.showModal()}>Export</button>
      <button onClick={() => keys.current?.showModal()}>Keys</button>
      <dialog ref={exports} aria-labelledby="exports">
        <form method="dialog">
          <h2 id="exports">Export the traces in this view ({total})</h2>
          {EXPORTS.map(([form, file, title, about]) => (
            <button key={form} className="choice" onClick={() => onExport(form, file)}>
              <strong>{title}</strong> <span>{about}</span>
            </button>
          ))}
          <p className="quiet">Exports hold code and output. Read them before you share them.</p>
          <button>Cancel</button>
        </form>
      </dialog>
      <dialog ref={keys} aria-labelledby="keys">
        <form method="dialog">
          <h2 id="keys">Keys</h2>
          <dl className="keys">
            {KEYS.map(([key, action]) => (
              <React.Fragment key={key}>
                <dt>
                  <kbd>{key}</kbd>
                </dt>
                <dd>{action}</dd>
              </React.Fragment>
            ))}
          </dl>
          <button>Close</button>
        </form>
      </dialog>
    </header>
  );
}
