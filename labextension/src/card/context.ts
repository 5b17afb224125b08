import { createContext, useContext } from 'react';

import type { CellFix } from '../fix/cellFix';
import type { Services } from '../services';

interface CardScope {
  fix: CellFix;
  services: Services;
}

export const CardContext = createContext<CardScope | null>(null);

export function useCard(): CardScope {
  const scope = useContext(CardContext);
  if (!scope) {
    throw new Error('A part of the card was drawn outside a card.');
  }
  return scope;
}
