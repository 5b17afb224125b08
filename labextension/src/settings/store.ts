import { Signal } from '@lumino/signaling';

import type { Api } from '../api';
import type { Preset, Settings, SettingsChange, SettingsView } from '../protocol';
import { messageOf } from '../words';

const CONSENT_KEY = 'notebook-agent:consent:1:';

/** Where requests go with these settings, worked out as the server does. */
export function endpointOf({ base_url, provider }: Settings, presets: readonly Preset[]): string {
  const preset = presets.find(({ name }) => name === (provider || 'openai'));
  return (base_url.trim() || preset?.base_url || '').replace(/\/+$/, '');
}

/** The server's settings as last read, and the endpoints that the user has agreed to send to. */
export class SettingsStore {
  readonly changed = new Signal<this, void>(this);
  view?: SettingsView;
  /** Why the last read failed. */
  problem = '';
  private readonly agreed = new Set<string>();
  private saving: Promise<unknown> = Promise.resolve();

  constructor(private readonly api: Api) {}

  get hasModel(): boolean {
    return !!this.view?.settings.model;
  }

  get endpoint(): string {
    return this.view ? endpointOf(this.view.settings, this.view.presets) : '';
  }

  get needsConsent(): boolean {
    if (!this.hasModel || this.agreed.has(this.endpoint)) {
      return false;
    }
    try {
      return !localStorage.getItem(CONSENT_KEY + this.endpoint);
    } catch {
      return true;
    }
  }

  consentTo(endpoint: string): void {
    this.agreed.add(endpoint);
    try {
      localStorage.setItem(CONSENT_KEY + endpoint, new Date().toISOString());
    } catch {
      // With storage blocked, the answer lasts as long as the page.
    }
  }

  async refresh(): Promise<SettingsView> {
    try {
      await this.saving;
      this.view = await this.api.settings();
      this.problem = '';
      return this.view;
    } catch (error) {
      this.problem = messageOf(error);
      throw error;
    } finally {
      this.changed.emit();
    }
  }

  async save(change: SettingsChange): Promise<void> {
    const saved = this.saving.then(() => this.api.save(change));
    this.saving = saved.catch(() => undefined);
    this.view = await saved;
    this.changed.emit();
  }
}
