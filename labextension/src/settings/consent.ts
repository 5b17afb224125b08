/** What the user has agreed to send to a model, and where. */
import type { SettingsView } from '../protocol';
import { endpointOf } from './store';

const PREFIX = 'notebook-agent:consent:2:';
/** With storage blocked, an answer lasts as long as the page. */
const agreed = new Set<string>();

/** A change in any of these is asked about again. */
function terms({ settings, presets }: SettingsView): string {
  const { proxy, model, cheap_model, send_values, send_plots } = settings;
  const endpoint = endpointOf(settings, presets);
  const route = [endpoint, proxy].map(withoutLogin);
  return PREFIX + JSON.stringify([...route, model, cheap_model, send_values, send_plots]);
}

/** A password has no place in the browser's storage. */
function withoutLogin(address: string): string {
  return address.replace(/\/\/[^/]*@/, '//');
}

export function needsConsent(view: SettingsView): boolean {
  if (!view.settings.model || agreed.has(terms(view))) {
    return false;
  }
  try {
    return !localStorage.getItem(terms(view));
  } catch {
    return true;
  }
}

export function agreeTo(view: SettingsView): void {
  agreed.add(terms(view));
  try {
    localStorage.setItem(terms(view), new Date().toISOString());
  } catch {
    // See `agreed`.
  }
}
