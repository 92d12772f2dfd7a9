// Shows the progress and completion of jobs on the desktop. While a job runs, it prevents sleep and confirms quitting.
import { dialog, Notification, powerSaveBlocker, type BrowserWindow } from 'electron';
import type { Api } from '../api/router.ts';

/** A shorter job gets no notification, because the user is unlikely to have left. */
const MIN_NOTIFIED_DURATION_MS = 10_000;

export class JobMonitor {
  private readonly window: BrowserWindow;
  /** The running jobs, by id. */
  private readonly runningJobs = new Map<string, { title: string; startedAt: number }>();
  private sleepBlockerId: number | null = null;

  constructor(window: BrowserWindow) {
    this.window = window;
    window.on('close', (event) => {
      if (this.runningJobs.size === 0) return;
      event.preventDefault();
      void this.confirmQuit();
    });
  }

  /** Monitors the jobs until the core exits. */
  async watchJobs(api: Api): Promise<void> {
    try {
      for await (const jobs of await api.jobs.streamSummaries()) {
        for (const { id, title, state, outcome } of jobs) {
          const startedAt = this.runningJobs.get(id)?.startedAt;
          if (state === 'running') this.runningJobs.set(id, { title, startedAt: startedAt ?? Date.now() });
          else if (
            startedAt !== undefined &&
            state !== 'cancelled' &&
            Date.now() - startedAt > MIN_NOTIFIED_DURATION_MS
          )
            this.showNotification(state === 'done' ? `${title} is finished` : `${title} failed`, outcome);
        }
        const active = jobs.filter(({ state }) => state === 'running');
        for (const id of this.runningJobs.keys()) if (!active.some((job) => job.id === id)) this.runningJobs.delete(id);
        this.showProgress(active.at(0)?.fraction);
      }
    } catch {
      // The core has exited, which the shell reports.
    }
    this.runningJobs.clear();
    this.showProgress(undefined);
  }

  private showProgress(fraction: number | undefined): void {
    if (!this.window.isDestroyed()) this.window.setProgressBar(fraction ?? -1);
    if (fraction !== undefined) this.sleepBlockerId ??= powerSaveBlocker.start('prevent-app-suspension');
    else if (this.sleepBlockerId !== null) {
      powerSaveBlocker.stop(this.sleepBlockerId);
      this.sleepBlockerId = null;
    }
  }

  private showNotification(title: string, text: string): void {
    // A focused window shows the result itself.
    if (this.window.isDestroyed() || this.window.isFocused()) return;
    // Some desktops read a notification's body as markup.
    const notification = new Notification({ title, body: text.replace(/[<>&]/g, ' ').slice(0, 200) });
    notification.on('click', () => this.window.show());
    notification.show();
  }

  private async confirmQuit(): Promise<void> {
    const { response } = await dialog.showMessageBox(this.window, {
      type: 'question',
      message: `${[...this.runningJobs.values()][0].title} is still running. Quit anyway?`,
      detail: 'What is finished is kept, and a study can be resumed.',
      buttons: ['Keep working', 'Quit'],
      defaultId: 0,
      cancelId: 0,
    });
    if (response === 1) this.window.destroy();
  }
}
