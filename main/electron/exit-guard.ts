/** Closing the window and quitting, with a question first while something runs or is not saved. */
import { setTimeout as delay } from 'node:timers/promises';
import { app, dialog, ipcMain, type MessageBoxOptions } from 'electron';
import { z } from 'zod';
import type { MainWindow } from './main-window.ts';
import { jobsInWords, terminalsInWords, type Summary } from './summary.ts';
import type { Supervisor } from './supervisor.ts';

const [STAY, EXIT, STOP] = [0, 1, 2];
const ENGINE_WAIT_MS = 3000;

interface Confirmation {
  facts: string[];
  consequences: string[];
  buttons: string[];
}

const includeIf = (applies: boolean, words: string) => (applies ? [words] : []);
const FORMS_ARE_LOST = 'What you typed there will be lost.';

function beforeClosing(summary: Summary, forms: string[]): Confirmation | null {
  const { jobs } = summary;
  if (jobs + forms.length === 0) return null;
  return {
    facts: [...jobsInWords(summary), ...forms],
    consequences: [
      ...includeIf(jobs > 0, 'Jobs go on after the window closes, for as long as Gatehouse runs.'),
      ...includeIf(forms.length > 0, FORMS_ARE_LOST),
    ],
    buttons: [
      'Keep the window open',
      'Close the window',
      ...includeIf(jobs > 0, 'Stop everything and close'),
    ],
  };
}

function beforeQuitting(summary: Summary, hasDraft: boolean, forms: string[]): Confirmation | null {
  const { jobs, terminals } = summary;
  if (jobs + terminals + forms.length === 0 && !hasDraft) return null;
  return {
    facts: [
      ...jobsInWords(summary),
      ...terminalsInWords(summary),
      ...includeIf(hasDraft, 'A recipe is not saved'),
      ...forms,
    ],
    consequences: [
      ...includeIf(
        jobs > 0,
        'Quitting cuts jobs off, and their outcome stays unknown. Only detached jobs go on.',
      ),
      ...includeIf(terminals > 0, 'Terminals close when Gatehouse quits.'),
      ...includeIf(hasDraft, 'What you changed in the recipe will be lost.'),
      ...includeIf(forms.length > 0, FORMS_ARE_LOST),
    ],
    buttons: ['Do not quit', 'Quit', ...includeIf(jobs > 0, 'Stop everything and quit')],
  };
}

export class ExitGuard {
  readonly #window: MainWindow;
  readonly #supervisor: Supervisor;
  #asking = false;
  #hasDraft = false;
  #unsavedForms: string[] = [];
  /** Whether the window may close with no question. */
  #closeAllowed = false;

  constructor(window: MainWindow, supervisor: Supervisor) {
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
      this.#closeAllowed = true;
    });
  }

  mayClose(): boolean {
    const questionFor = (summary: Summary) => beforeClosing(summary, this.#unsavedForms);
    if (this.#closeAllowed || !questionFor(this.#supervisor.summary)) return true;
    void this.#confirmExit(questionFor, () => {
      this.#unsavedForms = [];
      const window = this.#window.current;
      if (!window) return;
      this.#closeAllowed = true;
      window.once('closed', () => (this.#closeAllowed = false)).close();
    });
    return false;
  }

  quit(): void {
    void this.#confirmExit(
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

  async #confirmExit(
    questionFor: (summary: Summary) => Confirmation | null,
    exit: () => void,
  ): Promise<void> {
    // The owner may walk away without seeing the question. This also brings the summary up to date.
    await Promise.race([this.#supervisor.switchOff(null), delay(ENGINE_WAIT_MS)]);
    const question = questionFor(this.#supervisor.summary);
    const answer = question ? await this.#ask(question) : EXIT;
    if (answer === EXIT || (answer === STOP && (await this.stopEverything()))) exit();
  }

  async #ask({ facts, consequences, buttons }: Confirmation): Promise<number> {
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
