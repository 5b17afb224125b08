import React from 'react';

const THUMB =
  'M2 7.5h2.5v6H2zM4.5 7.5 7.5 2c1.3 0 1.8 1 1.5 2l-.6 2.5h4.3c.9 0 1.4.7 1.2 1.5l-1.1 4.4c-.2.7-.7 1.1-1.4 1.1H4.5';
const PATHS = {
  spark: 'M8 1.5 9.7 6.3 14.5 8 9.7 9.7 8 14.5 6.3 9.7 1.5 8 6.3 6.3z',
  check: 'm3 8.5 3.3 3.3L13 4.5',
  warning: 'M8 2 14.5 13.5h-13zM8 6.5v3M8 11.5v.1',
  question: 'M5 5.5C5 1.5 11 1.5 11 5.3 11 7.8 8 7.7 8 10.3M8 13.3v.1',
  info: 'M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8M8 7.5V11M8 5v.1',
  close: 'm4 4 8 8M12 4l-8 8',
  undo: 'M5.5 3 2.5 6l3 3M2.5 6h7a3.5 3.5 0 0 1 0 7H6',
  spinner: 'M8 2a6 6 0 1 1-6 6',
  up: THUMB,
  down: THUMB,
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className={`na-icon na-icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
