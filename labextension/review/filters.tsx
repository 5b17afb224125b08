import React from 'react';

import { Params } from './api';
import { stepWord } from './steps';

const MENUS = {
  error_class: 'Error class',
  mode: 'Mode',
  model: 'Model',
  verdict: 'Verdict',
  outcome: 'Outcome',
  label: 'Label',
  category: 'Category',
};
const DATES = { since: 'From', until: 'To' };
/** These are set by a click on a chart. */
const CHIPS = {
  language: 'Language',
  proposer: 'Proposer',
  origin: 'Started from',
  tool_error: 'Tool error',
  last_good: 'Last good step',
  first_failed: 'First failed step',
};
const LABELS: Params = {
  unlabelled: 'not labelled by me',
  pass: 'pass',
  fail: 'fail',
  disputed: 'reviewers disagree',
};

interface Props {
  filter: Params;
  facets: Record<string, string[]>;
  onChange(filter: Params, replace?: boolean): void;
}

export function Filters({ filter, facets, onChange }: Props) {
  const bound = (name: string) => ({
    value: filter[name] ?? '',
    className: filter[name] ? 'set' : '',
    onChange: (event: { target: { value: string } }) =>
      onChange({ ...filter, [name]: event.target.value }, name === 'search'),
  });
  const choices = (name: string) => {
    const known = name === 'label' ? Object.keys(LABELS) : (facets[name] ?? []);
    return [...new Set([...known, filter[name]])].filter(Boolean);
  };
  return (
    <div className="filters" role="search">
      <label className="search">
        Search
        <input id="search" type="search" placeholder="Errors, code, notes" {...bound('search')} />
      </label>
      {Object.entries(MENUS).map(([name, title]) => (
        <div key={name}>
          <label htmlFor={`filter-${name}`}>{title}</label>
          <select id={`filter-${name}`} {...bound(name)}>
            <option value="">all</option>
            {choices(name).map(value => (
              <option key={value} value={value}>
                {name === 'label' ? LABELS[value] : value}
              </option>
            ))}
          </select>
        </div>
      ))}
      {Object.entries(DATES).map(([name, title]) => (
        <label key={name}>
          {title}
          <input type="date" max="9999-12-31" {...bound(name)} />
        </label>
      ))}
      {Object.entries(CHIPS)
        .filter(([name]) => filter[name])
        .map(([name, title]) => (
          <button
            key={name}
            className="set"
            title="Remove this filter"
            onClick={() => onChange({ ...filter, [name]: '' })}
          >
            {title}: {stepWord(filter[name])} ✕
          </button>
        ))}
      <button disabled={!Object.keys(filter).length} onClick={() => onChange({})}>
        Clear filters
      </button>
    </div>
  );
}
