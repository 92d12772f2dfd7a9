// The text screens between trials.

const getElement = (selector: string): HTMLElement => document.querySelector(selector) as HTMLElement;

export interface RunnerMessage {
  text: string;
  keys?: string;
  hint?: string;
}

export function showMessage({ text, keys = '', hint = '' }: RunnerMessage, screenName = 'text'): void {
  for (const [id, content] of Object.entries({ text, keys, hint })) getElement(`#${id}`).textContent = content;
  getElement('main').hidden = false;
  document.body.dataset.showing = screenName;
}

export function hideMessage(): void {
  getElement('main').hidden = true;
}

/** Resolves to the first of `keys` that is pressed. `keys` must be lower case. */
export function waitForKey<Key extends string>(...keys: Key[]): Promise<Key> {
  const controller = new AbortController();
  return new Promise((resolve) => {
    const handleKeyDown = (event: KeyboardEvent): void => {
      const key = keys.find((candidate) => candidate === event.key.toLowerCase());
      if (key === undefined || event.repeat) return;
      controller.abort();
      resolve(key);
    };
    addEventListener('keydown', handleKeyDown, { signal: controller.signal });
  });
}
