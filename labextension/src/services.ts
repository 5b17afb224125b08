import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { IEditorLanguageRegistry } from '@jupyterlab/codemirror';

import type { Announcer } from './announcer';
import type { Api } from './api';
import type { SettingsStore } from './settings/store';

/** What all notebooks share. */
export interface Services {
  api: Api;
  settings: SettingsStore;
  announcer: Announcer;
  commands: JupyterFrontEnd['commands'];
  languages: IEditorLanguageRegistry;
}
