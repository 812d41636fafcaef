/** Closing the window and quitting, with a question first while something runs. */
import { app, dialog, ipcMain, type MessageBoxOptions } from 'electron';
import type { OwnerWindow } from './owner-window.ts';
import { jobsInWords, terminalsInWords } from './summary.ts';
import type { Supervisor } from './supervisor.ts';

const [STAY, LEAVE, STOP] = [0, 1, 2];

export class Leaving {
  readonly #window: OwnerWindow;
  readonly #supervisor: Supervisor;
  #asking = false;
  #hasDraft = false;
  /** Whether the window may close with no question. */
  #settled = false;

  constructor(window: OwnerWindow, supervisor: Supervisor) {
    this.#window = window;
    this.#supervisor = supervisor;
    ipcMain.on('unsaved', (_event, unsaved: unknown) => {
      this.#hasDraft = unsaved === true;
    });
    // By now the owner was asked, or it is the system that ends the app, and a question would hold that up.
    app.on('before-quit', () => {
      this.#settled = true;
    });
  }

  mayClose(): boolean {
    const running = jobsInWords(this.#supervisor.summary);
    if (this.#settled || running.length === 0) return true;
    const detail = 'Jobs go on after the window closes, for as long as Gatehouse runs.';
    void this.#ask(running, detail, ['Keep the window open', 'Close', 'Stop everything and close'], () => {
      this.#settled = true;
      this.#window.current?.once('closed', () => (this.#settled = false)).close();
    });
    return false;
  }

  quit(): void {
    const { summary } = this.#supervisor;
    const [jobs, terminals] = [jobsInWords(summary), terminalsInWords(summary)];
    const facts = [...jobs, ...terminals, ...(this.#hasDraft ? ['A recipe is not saved'] : [])];
    const quit = () => {
      app.quit();
    };
    if (facts.length === 0) {
      quit();
      return;
    }
    const detail = [
      jobs.length > 0 && 'Quitting cuts jobs off, and their outcome stays unknown. Only detached jobs go on.',
      terminals.length > 0 && 'Terminals close when Gatehouse quits.',
      this.#hasDraft && 'What you changed in the recipe is lost.',
    ];
    const buttons = ['Do not quit', 'Quit', ...(jobs.length > 0 ? ['Stop everything and quit'] : [])];
    void this.#ask(facts, detail.filter(Boolean).join(' '), buttons, quit);
  }

  /** Says so, and answers false, when the end of a job could not be confirmed. */
  async stopEverything(): Promise<boolean> {
    const { ok, message } = await this.#supervisor.stopEverything();
    if (!ok) await this.#show({ type: 'error', message: 'Not everything has stopped', detail: message });
    return ok;
  }

  async #ask(facts: string[], detail: string, buttons: string[], leave: () => void): Promise<void> {
    // The owner may have walked away without seeing the question.
    void this.#supervisor.switchOff(null);
    if (this.#asking) return;
    this.#asking = true;
    try {
      const { response } = await this.#show({
        type: 'question',
        message: facts.map((fact) => `${fact}.`).join(' '),
        detail: `Every switch is now off. ${detail}`,
        buttons,
        defaultId: STAY,
        cancelId: STAY,
      });
      if (response === LEAVE || (response === STOP && (await this.stopEverything()))) leave();
    } finally {
      this.#asking = false;
    }
  }

  #show(options: MessageBoxOptions) {
    const parent = this.#window.current;
    const box = { title: 'Gatehouse', noLink: true, ...options };
    if (!parent) return dialog.showMessageBox(box);
    // A question that belongs to a minimised window would be hidden with it.
    this.#window.show();
    return dialog.showMessageBox(parent, box);
  }
}
