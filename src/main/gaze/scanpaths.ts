import { convertToOnsetClock, type DwellSettings, type TimeWindow } from './dwell.ts';
import { forEachFixation, hasOnsets, isOnImage } from './gaze-points.ts';
import { decodeGaze, type ImagePresentations } from './stored-gaze.ts';

/** The position is in image pixels. Times are in ms from the image's onset. */
export interface Fixation {
  x: number;
  y: number;
  onset: number;
  duration: number;
}

export interface Scanpath {
  participant: string;
  /** False if the file had no onsets, so that they were accumulated from the fixations' durations. */
  timed: boolean;
  fixations: Fixation[];
}

export function decodeScanpaths(image: ImagePresentations): Scanpath[] {
  return image.viewings.map((presentation) => {
    const { events } = decodeGaze({ ...presentation, samples: null });
    const fixations: Fixation[] = [];
    forEachFixation(events, presentation, image, (x, y, onset, duration) => fixations.push({ x, y, onset, duration }));
    return { participant: presentation.participant, timed: hasOnsets(events), fixations };
  });
}

/** Returns the fixations that contribute to the gaze map of `window`: those on the image, clipped to that window. */
export function getScanpathsInWindow(
  image: ImagePresentations,
  clock: DwellSettings['clock'],
  window: TimeWindow,
): Scanpath[] {
  return decodeScanpaths(image).map((scanpath, index) => {
    const [from, to] = convertToOnsetClock(image.viewings[index], image, clock, window);
    const fixations = scanpath.fixations.flatMap(({ x, y, onset, duration }) => {
      const start = Math.max(onset, from);
      const end = Math.min(onset + duration, to);
      return end > start && isOnImage(x, y, image) ? { x, y, onset: start, duration: end - start } : [];
    });
    return { ...scanpath, fixations };
  });
}
