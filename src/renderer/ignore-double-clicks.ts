// A button acts once for a double click, and once for a held Enter key, so that nothing is queued or saved twice.

/** Buttons that are meant to be pressed several times in a row, such as Undo, have `data-repeatable`. */
const SINGLE_ACTION_BUTTONS = 'button:not([data-repeatable])';

function ignoreOnButton(event: Event): void {
  if (!(event.target instanceof Element) || !event.target.closest(SINGLE_ACTION_BUTTONS)) return;
  event.preventDefault();
  event.stopPropagation();
}

/** Also covers a second click that lands on a button which the first click revealed, such as a confirmation. */
export function ignoreDoubleClicks(): void {
  window.addEventListener('click', (event) => event.detail > 1 && ignoreOnButton(event), { capture: true });
  window.addEventListener('keydown', (event) => event.repeat && event.key === 'Enter' && ignoreOnButton(event), {
    capture: true,
  });
}
