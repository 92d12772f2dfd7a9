// The participant's page. It uses neither React nor queries, so that no other code runs during a trial.
import '@fontsource-variable/inter';
import './runner.css';
import { api, bridge } from '../api.ts';
import { waitForKey, showMessage } from './messages.ts';
import { getForegroundColour } from './painter.ts';
import { runTaskSession } from './session.ts';

const query = new URLSearchParams(location.search);
const canvas = document.querySelector('canvas') as HTMLCanvasElement;

/** Some systems resize the window several times while it enters full screen. */
const RESIZE_DEBOUNCE_MS = 400;

/** Sizes the canvas so that one canvas pixel is one display pixel, regardless of system scaling and page zoom. */
function fitCanvas(): Promise<{ width: number; height: number }> {
  return new Promise((resolve) => {
    let timer: ReturnType<typeof setTimeout>;
    const observer = new ResizeObserver(([{ devicePixelContentBoxSize }]) => {
      const [{ inlineSize: width, blockSize: height }] = devicePixelContentBoxSize;
      Object.assign(canvas, { width, height });
      clearTimeout(timer);
      timer = setTimeout(() => {
        observer.disconnect();
        // A fixed CSS size keeps the images from stretching if the window is resized later.
        Object.assign(canvas.style, {
          width: `${width / devicePixelRatio}px`,
          height: `${height / devicePixelRatio}px`,
        });
        resolve({ width, height });
      }, RESIZE_DEBOUNCE_MS);
    });
    observer.observe(canvas, { box: 'device-pixel-content-box' });
  });
}

async function runTask(): Promise<void> {
  const sessionId = query.get('sitting');
  await (await api.taskSessions.pauseJobs()).next();
  const [size] = await Promise.all([fitCanvas(), document.fonts.load('500 16px "Inter Variable"')]);
  const { script, done: completedCount } = await api.taskSessions.script({
    task: query.get('task') ?? '',
    id: sessionId,
    ...size,
  });
  document.body.style.color = getForegroundColour(script.design.background);
  await runTaskSession(canvas, script, sessionId, completedCount);
}

try {
  await runTask();
} catch (error) {
  showMessage(
    { text: `The task cannot go on.\n\n${(error as Error).message}`, hint: 'Escape closes this window.' },
    'error',
  );
  await waitForKey('escape');
}
bridge.stopTask();
