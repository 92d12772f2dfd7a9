// These functions are serialized and run inside the page, so none may refer to anything outside itself.

/** Waits for a frame in which nothing is being fetched or rendered. */
export async function waitUntilIdle(): Promise<void> {
  do await new Promise(requestAnimationFrame);
  while (document.querySelector('[aria-busy=true]') ?? [...document.images].some((image) => !image.complete));
}

/** Returns the ms from a key press to the frame after the one that renders its result. */
export async function measureKeyLatency({ selector, key }: { selector: string; key: string }): Promise<number> {
  const startMs = performance.now();
  document.querySelector(selector)?.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
  do await new Promise(requestAnimationFrame);
  while (document.querySelector('[aria-busy=true]'));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - startMs;
}

/** Returns the longest interval between frames during `ms`, while the element `scrolled`, if given, is scrolled to its end. */
export async function measureLongestFrame({ ms, scrolled }: { ms: number; scrolled: string | null }): Promise<number> {
  const list = scrolled === null ? null : document.querySelector(scrolled);
  const startMs = await new Promise(requestAnimationFrame);
  let previousMs = startMs;
  let maxIntervalMs = 0;
  while (previousMs - startMs < ms) {
    list?.scrollTo(0, ((previousMs - startMs) / ms) * list.scrollHeight);
    const now = await new Promise(requestAnimationFrame);
    [previousMs, maxIntervalMs] = [now, Math.max(maxIntervalMs, now - previousMs)];
  }
  return maxIntervalMs;
}
