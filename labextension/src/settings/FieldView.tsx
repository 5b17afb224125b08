import React, { useId, type ReactNode } from 'react';

import { trans } from '../words';
import type { Field } from './fields';

interface Described {
  id: string;
  disabled: boolean;
  'aria-describedby': string;
}

interface LabelledProps {
  label: string;
  help?: string;
  locked: boolean;
  children: (props: Described) => ReactNode;
}

export function Labelled({ label, help, locked, children }: LabelledProps) {
  const id = useId();
  return (
    <div className="na-setting">
      <label htmlFor={id}>{label}</label>
      {children({ id, disabled: locked, 'aria-describedby': `${id}-help` })}
      <small id={`${id}-help`}>{locked ? trans.__('Set on the server.') : help}</small>
    </div>
  );
}

interface FieldProps {
  field: Field;
  value: unknown;
  locked: boolean;
  onChange: (value: unknown) => void;
}

export function FieldView({ field, value, locked, onChange }: FieldProps) {
  const { label, help, input, empty, options } = field;
  if (!input && !options) {
    return (
      <label className="na-check">
        <input
          type="checkbox"
          checked={!!value}
          disabled={locked}
          onChange={event => onChange(event.target.checked)}
        />
        <span>
          {label} {locked && <small>{trans.__('Set on the server.')}</small>}
        </span>
      </label>
    );
  }
  const control = (props: Described) => {
    if (options) {
      return (
        <select {...props} value={String(value)} onChange={event => onChange(event.target.value)}>
          {Object.entries(options).map(([option, title]) => (
            <option key={option} value={option}>
              {title}
            </option>
          ))}
        </select>
      );
    }
    if (input === 'headers') {
      const lines = Object.entries(value as object).map(pair => pair.join(': '));
      return (
        <textarea
          {...props}
          rows={2}
          spellCheck={false}
          defaultValue={lines.join('\n')}
          onChange={event => onChange(readHeaders(event.target))}
        />
      );
    }
    if (input === 'text') {
      return <input {...props} value={String(value)} onChange={e => onChange(e.target.value)} />;
    }
    return (
      <input
        {...props}
        type="number"
        min={input === 'count' ? 1 : 0.0001}
        step={input === 'count' ? 1 : 'any'}
        required={!empty}
        placeholder={empty}
        defaultValue={String(value ?? '')}
        onChange={({ target }) => onChange(target.value ? target.valueAsNumber : null)}
      />
    );
  };
  return <Labelled {...{ label, help, locked }}>{control}</Labelled>;
}

function readHeaders(box: HTMLTextAreaElement): Record<string, string> {
  const lines = box.value.split('\n').filter(line => line.trim());
  const pairs = lines.map(line => /^\s*([\w-]+)\s*:\s*(.*?)\s*$/.exec(line)?.slice(1));
  box.setCustomValidity(pairs.every(Boolean) ? '' : trans.__('Write each header as Name: value.'));
  return Object.fromEntries(pairs.filter(pair => !!pair));
}
