// Parses Data Viewer's messages about the screen's content: `!V IMGLOAD` and `!V CLEAR`.
import type { Placement, Rectangle } from '../../geometry/placement.ts';
import { createFileError } from '../../utils/errors.ts';
import type { TrackerMessage, StimulusPresentation } from '../recording.ts';

/** Images announced within one screen refresh of each other are one display. */
const SAME_DISPLAY_MS = 17;

const NUMBER = /^[+-]?(\d+[.,]?\d*|\.\d+)$/;

function parseImageLoad(
  file: string,
  { time, text }: TrackerMessage,
  screen: Rectangle | null,
): Pick<StimulusPresentation, 'imageName' | 'placement'> {
  const [, , modeField = '', ...rest] = text.split(/\s+/);
  const mode = modeField.toUpperCase();
  // A path may hold spaces, so the numbers are taken from the end.
  const endsWithNumbers = (numberCount: number): boolean =>
    rest.length > numberCount && rest.slice(-numberCount).every((field) => NUMBER.test(field));
  const numberCount = mode === 'FILL' ? 0 : ([4, 2].find(endsWithNumbers) ?? 0);
  const imageName = rest
    .slice(0, rest.length - numberCount)
    .join(' ')
    .replace(/^["']|["']$/g, '');
  const [x, y, width, height] = rest.slice(rest.length - numberCount).map((field) => Number(field.replace(',', '.')));
  const createError = (cause: string): Error =>
    createFileError(file, `the message "${text.slice(0, 200)}" at ${time} ms ${cause}`);

  let placement: Placement;
  if (mode === 'FILL' && imageName) {
    if (!screen)
      throw createError('fills the screen, but no DISPLAY_COORDS or GAZE_COORDS message gives the screen’s size.');
    placement = { anchor: 'rectangle', ...screen };
  } else if ((mode === 'CENTER' || mode === 'TOP_LEFT') && numberCount > 0) {
    const anchorFraction = mode === 'CENTER' ? 0.5 : 0;
    if (numberCount === 2) placement = { anchor: mode === 'CENTER' ? 'centre' : 'top-left', x, y };
    else if (width > 0 && height > 0)
      placement = {
        anchor: 'rectangle',
        left: x - anchorFraction * width,
        top: y - anchorFraction * height,
        width,
        height,
      };
    else throw createError('gives the image no size.');
  } else throw createError('is not FILL and a path, or CENTER or TOP_LEFT and a path, x and y.');
  return { imageName, placement };
}

/** Returns the presentations in `messages`. An image is shown from its message until the next display or the next CLEAR. */
export function parsePresentations(
  file: string,
  messages: TrackerMessage[],
  screen: Rectangle | null,
): StimulusPresentation[] {
  const viewings: StimulusPresentation[] = [];
  let visible: StimulusPresentation[] = [];
  for (const message of messages.toSorted((a, b) => a.time - b.time)) {
    const command = /^!V\s+(IMGLOAD|CLEAR)\b/i.exec(message.text)?.[1].toUpperCase();
    if (!command) continue;
    const loaded = command === 'IMGLOAD' ? parseImageLoad(file, message, screen) : null;
    // A repeated message for a visible image must not reset its onset.
    if (
      loaded &&
      visible.some(({ imageName, placement }) => JSON.stringify({ imageName, placement }) === JSON.stringify(loaded))
    )
      continue;
    if (!loaded || message.time - (visible.at(0)?.onset ?? 0) > SAME_DISPLAY_MS) {
      for (const presentation of visible) presentation.offset = message.time;
      visible = [];
    }
    if (!loaded) continue;
    const presentation = { ...loaded, onset: message.time, offset: null };
    visible.push(presentation);
    viewings.push(presentation);
  }
  return viewings;
}
