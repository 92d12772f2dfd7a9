// The encoded form of gaze in the project file. The field names are hashed and saved.
import type { Size } from '../geometry/placement.ts';
import { decodeColumns, encodeColumns } from './column-codec.ts';
import type { GazeEvents, GazeSamples, TrialGaze, StimulusPresentation } from './recording.ts';

export interface StoredGaze {
  samples: Uint8Array | null;
  sampleInterval: number | null;
  events: Uint8Array;
}

export interface StoredPresentation extends StoredGaze, Omit<StimulusPresentation, 'imageName'> {
  participant: string;
}

/** All presentations of one image, with the image's size in pixels. */
export interface ImagePresentations extends Size {
  viewings: StoredPresentation[];
  /** Image pixels per degree of visual angle. It is present only if the smoothing is in degrees of the recordings' geometry. */
  pixelsPerDegree?: number;
}

export function encodeGaze({ samples, sampleInterval, events }: TrialGaze): StoredGaze {
  return { samples: samples && encodeColumns(samples), sampleInterval, events: encodeColumns(events) };
}

export function decodeGaze({ samples, sampleInterval, events }: StoredGaze): TrialGaze {
  return {
    samples: samples && (decodeColumns(samples) as GazeSamples),
    sampleInterval,
    events: decodeColumns(events) as GazeEvents,
  };
}
