import type { NotebookPanel } from '@jupyterlab/notebook';
import { Signal } from '@lumino/signaling';

import type { Api } from '../api';
import { Application } from '../notebook/application';
import { assistanceOf, cellById, errorOf, readCells } from '../notebook/cells';
import { fits } from '../notebook/edits';
import type { Cell, Choice, FixState, Patch, Retry, SettingsView } from '../protocol';
import { agreeTo, needsConsent } from '../settings/consent';
import type { SettingsStore } from '../settings/store';
import { messageOf, trans } from '../words';
import { Draft } from './draft';
import { Feed } from './feed';
import { isApplicable } from './story';

export interface ConsentRequest {
  view: SettingsView;
  answer: (allowed: boolean) => void;
}

/** Everything that the user can do about one cell's error. It outlives the cell's widget. */
export class CellFix {
  readonly changed = new Signal<this, void>(this);
  feed?: Feed;
  /** A request is on its way, or this page is applying the patch. */
  busy = false;
  /** Why the last action failed, and news about it that is no failure. */
  problem = '';
  notice = '';
  /** Half-typed text, kept here so that moving the cell does not lose it. */
  hint = '';
  saveAsRule = false;
  /** Set while the first use of a model waits for a yes or a no. */
  consent?: ConsentRequest;
  /** Sentences on the cells that undo left alone. */
  keptCells: string[] = [];
  /** The user has run the cell since the fix was applied, so any error there is a new one. */
  runSince = false;
  private currentDraft?: Draft;
  private application?: Application;

  constructor(
    readonly panel: NotebookPanel,
    readonly cellId: string,
    readonly api: Api,
    readonly settings: SettingsStore,
  ) {}

  get state() {
    return this.feed?.story.last?.type;
  }

  /** The proposal that waits for approval, with the user's changes to it. */
  get draft(): Draft | undefined {
    const last = this.feed?.story.last;
    if (last?.type !== 'proposed' || !isApplicable(last.proposal)) {
      return undefined;
    }
    if (this.currentDraft?.proposal !== last.proposal) {
      this.currentDraft = new Draft(last.proposal);
    }
    return this.currentDraft;
  }

  get canStart(): boolean {
    return !this.feed || (this.state === 'applied' && this.runSince);
  }

  get canApply(): boolean {
    return !!this.draft?.confirmed && !this.draft.differs && !this.busy && !this.feed?.gone;
  }

  get canUndo(): boolean {
    return (this.state === 'applied' || this.state === 'approved') && !this.busy;
  }

  get assistance() {
    return assistanceOf(this.panel, this.settings.view?.settings.assistance);
  }

  /** Change what the card shows. */
  update(change?: () => void): void {
    change?.();
    this.changed.emit();
  }

  follow(state: FixState): void {
    this.close();
    this.feed = new Feed(this.api, state, () => this.update());
    this.application = new Application(this.panel, state.id);
  }

  start(): Promise<void> {
    return this.attempt(async () => {
      await this.settings.refresh();
      // Hints ask no model. Later rounds keep this level, whatever the metadata says by then.
      if (this.assistance === 'full' && !(await this.consented())) {
        return;
      }
      const cell = cellById(this.panel, this.cellId);
      const error = cell && errorOf(cell.model);
      const kernel = this.panel.sessionContext.session?.kernel;
      if (!error || !kernel) {
        throw new Error(trans.__('The kernel no longer has this error. Run the cell again.'));
      }
      const state = await this.api.start({
        kernel_id: kernel.id,
        path: this.panel.context.localPath,
        cells: readCells(this.panel),
        cell_id: this.cellId,
        error,
        mode: this.settings.view?.settings.mode,
        hint: this.hint,
        assistance: this.assistance,
      });
      this.follow(state);
    });
  }

  /** `question` is what the hint answers, if anything. */
  retry(hint = this.hint, question = ''): Promise<void> {
    return this.round(async () => {
      await this.keepRule(question, hint);
      if (this.state === 'applied') {
        // The next patch starts from the user's own notebook, so one undo always leads back to it.
        await this.takeBack();
        const last = this.feed?.story.last;
        if (last?.type === 'undone') {
          this.notice = [...this.keptCells, ...last.kept].join(' ');
        }
      }
      const mode = this.settings.view?.settings.mode;
      await this.feed?.act('retry', { cells: this.cells(), hint, mode });
      this.hint = '';
    });
  }

  grant(grant: Retry['grant']): Promise<void> {
    return this.round(async () => this.feed?.act('retry', { cells: this.cells(), grant }));
  }

  revise(patch: Patch | null, fromTop = false): Promise<void> {
    return this.round(async () =>
      this.feed?.act('revise', { cells: this.cells(), patch, from_top: fromTop }),
    );
  }

  choose({ label, patch }: Choice, question: string): Promise<void> {
    if (!patch) {
      return this.retry(label, question);
    }
    return this.round(async () => {
      await this.keepRule(question, label);
      await this.feed?.act('revise', { cells: this.cells(), patch });
    });
  }

  sendHint(): Promise<void> {
    return this.attempt(async () => {
      await this.feed?.act('hint', { text: this.hint });
      this.hint = '';
    });
  }

  answer(id: string, allowed: boolean): Promise<void> {
    return this.attempt(async () => this.feed?.act('answer', { id, allowed }));
  }

  stop(): Promise<void> {
    return this.attempt(async () => this.feed?.act('stop', {}));
  }

  reject(): Promise<void> {
    return this.attempt(async () => this.feed?.act('reject', {}));
  }

  /** Unlike the rest this may overlap another action: a note is sent as its field is left. */
  async rate(good: boolean, note: string): Promise<void> {
    await this.feed?.act('rate', { good, note }).catch(error => this.complain(error));
  }

  async apply(run = true): Promise<void> {
    const { feed, draft, application } = this;
    if (!feed || !draft || !application || !this.canApply) {
      return;
    }
    await this.attempt(async () => {
      await feed.catchUp();
      if (this.draft !== draft) {
        throw new Error(trans.__('This fix was changed in another window. Review it again.'));
      }
      application.forget();
      const request = { cells: this.cells(), allow_effects: draft.effectsAllowed, run };
      const { patch, metadata } = await feed.approve(request);
      if (patch && fits(this.panel, patch)) {
        this.runSince = false;
        await feed.report(await application.apply(patch, metadata, this.cellId));
        return;
      }
      if (patch) {
        // A cell changed while the approval was on its way. The server has files to put back.
        await feed.report(null);
        await feed.act('undo', {});
        await this.settings.refresh();
        if (!(await this.consented())) {
          return;
        }
        await feed.act('revise', { cells: this.cells() });
      }
      this.notice = trans.__(
        'The notebook or the kernel has moved on, so nothing was applied and the fix was checked again.',
      );
      await feed.catchUp();
    });
  }

  async interrupt(): Promise<void> {
    await this.application?.interrupt().catch(error => this.complain(error));
  }

  undo(): Promise<void> {
    return this.attempt(() => this.takeBack());
  }

  complain(error: unknown): void {
    this.update(() => (this.problem = messageOf(error)));
  }

  close(): void {
    if (this.feed) {
      // If this is lost, the server drops the oldest fixes by itself.
      this.api.discard(this.feed.id).catch(() => undefined);
    }
    this.dispose();
    this.application?.forget();
    this.feed = this.application = undefined;
    this.problem = this.notice = this.hint = '';
    this.update();
  }

  /** Leaves the fix open on the server, for when the notebook is opened again. */
  dispose(): void {
    this.consent?.answer(false);
    this.feed?.dispose();
  }

  private get sameKernel(): boolean {
    return this.panel.sessionContext.session?.kernel?.id === this.feed?.kernelId;
  }

  /** The cells as they stand, for the kernel that this fix was tried on and no other. */
  private cells(): Cell[] {
    if (!this.sameKernel) {
      throw new Error(
        trans.__('This fix was made for a kernel that is gone. Close it, and run the cell again.'),
      );
    }
    return readCells(this.panel);
  }

  private async keepRule(question: string, answer: string): Promise<void> {
    if (this.saveAsRule && answer.trim()) {
      await this.feed?.act('rule', { text: `${question} ${answer}`.trim() });
      this.saveAsRule = false;
      this.notice = trans.__('Saved as a house rule, beside this notebook.');
    }
  }

  private async takeBack(): Promise<void> {
    const { feed, application } = this;
    const patch = feed?.story.proposal?.patch;
    if (!feed || !patch || !application) {
      return;
    }
    let lost = false;
    try {
      if (this.state === 'approved') {
        await feed.act('applied', {});
      }
      await feed.act('undo', {});
    } catch (error) {
      lost = !!feed.gone || !this.sameKernel;
      if (!lost) {
        throw error;
      }
    }
    this.keptCells = application.undo(patch, !!feed.story.ran);
    if (lost) {
      this.close();
      const part = trans.__('The cells are back, but variables and files could not be put back.');
      this.notice = [part, ...this.keptCells].join(' ');
    }
  }

  /** Any round may reach a model, so each is behind the first-use consent. */
  private round(begin: () => Promise<void>): Promise<void> {
    return this.attempt(async () => {
      await this.settings.refresh();
      if (await this.consented()) {
        await begin();
      }
    });
  }

  /** Asks about the settings as last read, and again if they change before the answer. */
  private async consented(): Promise<boolean> {
    const { view } = this.settings;
    if (!view || !needsConsent(view)) {
      return true;
    }
    const allowed = await new Promise<boolean>(answer =>
      this.update(() => (this.consent = { view, answer })),
    );
    this.update(() => (this.consent = undefined));
    if (!allowed) {
      return false;
    }
    agreeTo(view);
    await this.settings.refresh();
    return this.consented();
  }

  private async attempt(action: () => Promise<void>): Promise<void> {
    if (this.busy) {
      return;
    }
    this.problem = this.notice = '';
    this.update(() => (this.busy = true));
    try {
      await action();
    } catch (error) {
      this.problem = this.feed?.gone ? '' : messageOf(error);
    }
    this.update(() => (this.busy = false));
  }
}
