// Images are fetched and decoded before their trials, so that presenting one does not delay a frame.
import { fetchImage, buildImageUrl, type ImageRequest, type TaskScript } from '../api.ts';

type Trial = TaskScript['trials'][number];

/** This limit exceeds what the trials between two breaks usually need. */
const MAX_CACHE_BYTES = 500_000_000;
const DECODE_CONCURRENCY = 4;

export async function loadBitmap(request: ImageRequest): Promise<ImageBitmap> {
  return createImageBitmap(await fetchImage(buildImageUrl(request)), { colorSpaceConversion: 'none' });
}

export const loadChoiceIcons = ({ choices }: TaskScript): Promise<(ImageBitmap | null)[]> =>
  Promise.all(choices.map(async ({ stimulus: request }) => request && loadBitmap(request)));

const getImageRequests = ({ image, mask }: Trial): (ImageRequest & { width: number; height: number })[] =>
  mask ? [image.stimulus, mask.stimulus] : [image.stimulus];

export class BitmapCache {
  private readonly bitmapsByUrl = new Map<string, ImageBitmap>();

  has(trial: Trial): boolean {
    return getImageRequests(trial).every((request) => this.bitmapsByUrl.has(buildImageUrl(request)));
  }

  get(request: ImageRequest): ImageBitmap {
    return this.bitmapsByUrl.get(buildImageUrl(request)) as ImageBitmap;
  }

  /** Loads the images of `trials` up to the next break or `MAX_CACHE_BYTES`, and releases all other bitmaps. */
  async load(trials: Trial[], onProgress: (fraction: number) => void): Promise<void> {
    const requested = new Map<string, ImageRequest>();
    let byteCount = 0;
    for (const [index, trial] of trials.entries()) {
      if (index > 0 && (trial.rest || byteCount > MAX_CACHE_BYTES)) break;
      for (const request of getImageRequests(trial)) {
        if (!requested.has(buildImageUrl(request))) byteCount += 4 * request.width * request.height;
        requested.set(buildImageUrl(request), request);
      }
    }
    for (const [url, bitmap] of this.bitmapsByUrl) {
      if (requested.has(url)) continue;
      bitmap.close();
      this.bitmapsByUrl.delete(url);
    }
    const missing = [...requested].filter(([url]) => !this.bitmapsByUrl.has(url)).values();
    const loadMissing = async (): Promise<void> => {
      for (const [url, request] of missing) {
        this.bitmapsByUrl.set(url, await loadBitmap(request));
        onProgress(this.bitmapsByUrl.size / requested.size);
      }
    };
    await Promise.all(Array.from({ length: DECODE_CONCURRENCY }, loadMissing));
  }
}
