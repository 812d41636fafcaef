/** What an owner does in the window, by the accessible names that the window promises. */
import type { Page } from 'playwright-core';

export interface Login {
  address: string;
  port: number;
  user: string;
  password?: string;
  keyFile?: string;
}

export type Owner = ReturnType<typeof ownerOf>;

export function ownerOf(page: Page) {
  const button = (name: string, exact = false) => page.getByRole('button', { name, exact });
  const field = (name: string) => page.getByRole('textbox', { name });
  const door = page.getByRole('switch', { name: 'Let the assistant in' });
  const open = (name: string) => page.getByRole('tab', { name }).click();

  async function fillServer(name: string, login: Login) {
    await button('Add server').click();
    await field('Name').fill(name);
    await field('Address').fill(login.address);
    await field('Port').fill(String(login.port));
    await field('User').fill(login.user);
    if (login.password !== undefined) await field('Password').fill(login.password);
    else if (login.keyFile !== undefined) {
      await page.getByRole('combobox', { name: 'Log in with' }).selectOption({ label: 'A key file' });
      await field('Key file').fill(login.keyFile);
    }
  }

  return {
    page,
    button,
    field,
    door,
    open,
    fillServer,
    card: page.getByRole('article', { name: 'Request' }),
    hostKeyCard: page.getByRole('article', { name: 'Host key' }),
    strip: page.getByRole('region', { name: 'Access' }),
    row: (text: string | RegExp) => page.getByRole('option').filter({ hasText: text }),
    sees: (text: string | RegExp) => page.getByText(text).first().waitFor(),

    /** Adds a server, trusts its key and waits for the login to work. */
    async addServer(name: string, login: Login) {
      await fillServer(name, login);
      await button('Test connection').click();
      await button('Trust this key').click();
      await page.getByRole('main').locator('.notice.good').waitFor();
    },
    async letIn() {
      await open('Connection');
      await door.check();
      await page.getByText('Connected', { exact: true }).waitFor();
    },
    /** Approves the call that is under way, and returns its answer. */
    async approve<Answer>(call: Promise<Answer>): Promise<Answer> {
      const [answer] = await Promise.all([call, button('Approve').click()]);
      return answer;
    },
  };
}
