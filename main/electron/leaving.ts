/** Closing the window and quitting, with a question first while something runs or is not saved. */
import { setTimeout as delay } from 'node:timers/promises';
import { app, dialog, ipcMain, type MessageBoxOptions } from 'electron';
import { z } from 'zod';
import type { OwnerWindow } from './owner-window.ts';
import { jobsInWords, terminalsInWords, type Summary } from './summary.ts';
import type { Supervisor } from './supervisor.ts';

const [STAY, LEAVE, STOP] = [0, 1, 2];
const ENGINE_WAIT_MS = 3000;

interface Question {
  facts: string[];
  consequences: string[];
  buttons: string[];
}

const only = (applies: boolean, words: string) => (applies ? [words] : []);
const FORMS_ARE_LOST = 'What you typed there will be lost.';

function beforeClosing(summary: Summary, forms: string[]): Question | null {
  const { jobs } = summary;
  if (jobs + forms.length === 0) return null;
  return {
    facts: [...jobsInWords(summary), ...forms],
    consequences: [
      ...only(jobs > 0, 'Jobs go on after the window closes, for as long as Gatehouse runs.'),
      ...only(forms.length > 0, FORMS_ARE_LOST),
    ],
    buttons: ['Keep the window open', 'Close the window', ...only(jobs > 0, 'Stop everything and close')],
  };
}

function beforeQuitting(summary: Summary, hasDraft: boolean, forms: string[]): Question | null {
  const { jobs, terminals } = summary;
  if (jobs + terminals + forms.length === 0 && !hasDraft) return null;
  return {
    facts: [
      ...jobsInWords(summary),
      ...terminalsInWords(summary),
      ...only(hasDraft, 'A recipe is not saved'),
      ...forms,
    ],
    consequences: [
      ...only(jobs > 0, 'Quitting cuts jobs off, and their outcome stays unknown. Only detached jobs go on.'),
      ...only(terminals > 0, 'Terminals close when Gatehouse quits.'),
      ...only(hasDraft, 'What you changed in the recipe will be lost.'),
      ...only(forms.length > 0, FORMS_ARE_LOST),
    ],
    buttons: ['Do not quit', 'Quit', ...only(jobs > 0, 'Stop everything and quit')],
  };
}

export class Leaving {
  readonly #window: OwnerWindow;
  readonly #supervisor: Supervisor;
  #asking = false;
  #hasDraft = false;
  #unsavedForms: string[] = [];
  /** Whether the window may close with no question. */
  #settled = false;

  constructor(window: OwnerWindow, supervisor: Supervisor) {
    this.#window = window;
    this.#supervisor = supervisor;
    ipcMain.on('unsaved', (_event, unsaved: unknown) => {
      this.#hasDraft = unsaved === true;
    });
    ipcMain.on('unsavedForms', (_event, facts: unknown) => {
      this.#unsavedForms = z.array(z.string()).catch([]).parse(facts);
    });
    // By now the owner was asked, or it is the system that ends the app, and a question would hold that up.
    app.on('before-quit', () => {
      this.#settled = true;
    });
  }

  mayClose(): boolean {
    const questionFor = (summary: Summary) => beforeClosing(summary, this.#unsavedForms);
    if (this.#settled || !questionFor(this.#supervisor.summary)) return true;
    void this.#leave(questionFor, () => {
      this.#unsavedForms = [];
      const window = this.#window.current;
      if (!window) return;
      this.#settled = true;
      window.once('closed', () => (this.#settled = false)).close();
    });
    return false;
  }

  quit(): void {
    void this.#leave(
      (summary) => beforeQuitting(summary, this.#hasDraft, this.#unsavedForms),
      () => {
        app.quit();
      },
    );
  }

  /** Says so, and answers false, when the end of a job could not be confirmed. */
  async stopEverything(): Promise<boolean> {
    const { ok, message } = await this.#supervisor.stopEverything();
    if (!ok) await this.#show({ type: 'error', message: 'Not everything has stopped', detail: message });
    return ok;
  }

  async #leave(questionFor: (summary: Summary) => Question | null, leave: () => void): Promise<void> {
    // The owner may walk away without seeing the question. This also brings the summary up to date.
    await Promise.race([this.#supervisor.switchOff(null), delay(ENGINE_WAIT_MS)]);
    const question = questionFor(this.#supervisor.summary);
    const answer = question ? await this.#ask(question) : LEAVE;
    if (answer === LEAVE || (answer === STOP && (await this.stopEverything()))) leave();
  }

  async #ask({ facts, consequences, buttons }: Question): Promise<number> {
    if (this.#asking) return STAY;
    this.#asking = true;
    const { response } = await this.#show({
      type: 'question',
      message: facts.map((fact) => `${fact}.`).join(' '),
      detail: ['Every switch is now off.', ...consequences].join(' '),
      buttons,
      defaultId: STAY,
      cancelId: STAY,
    }).finally(() => (this.#asking = false));
    return response;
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
