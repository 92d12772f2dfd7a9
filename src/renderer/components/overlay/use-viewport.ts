import { useState } from 'react';

/** `left` and `top` are fractions of the image's width and height. */
export interface Viewport {
  left: number;
  top: number;
  zoom: number;
}

/** A position or an offset, in fractions of an overlay's width and height. */
export type OverlayPoint = [x: number, y: number];

export const FULL_VIEWPORT: Viewport = { left: 0, top: 0, zoom: 1 };
const MAX_ZOOM = 16;

function clampViewport({ left, top, zoom }: Viewport): Viewport {
  const clampEdge = (edge: number): number => Math.max(0, Math.min(1 - 1 / zoom, edge));
  return { left: clampEdge(left), top: clampEdge(top), zoom };
}

export interface ViewportControls {
  viewport: Viewport;
  /** Multiplies the zoom by `factor`, and keeps the image point at `anchor` fixed. */
  zoomBy: (factor: number, anchor?: OverlayPoint) => void;
  panBy: (offset: OverlayPoint) => void;
  resetViewport: () => void;
}

/** Holds a zoom and pan state that several overlays can share. */
export function useViewport(): ViewportControls {
  const [viewport, setViewport] = useState(FULL_VIEWPORT);
  return {
    viewport,
    zoomBy: (factor, [x, y] = [0.5, 0.5]) =>
      setViewport(({ left, top, zoom: previousZoom }) => {
        const zoom = Math.max(1, Math.min(MAX_ZOOM, previousZoom * factor));
        const extentDecrease = 1 / previousZoom - 1 / zoom;
        return clampViewport({ left: left + x * extentDecrease, top: top + y * extentDecrease, zoom });
      }),
    panBy: ([x, y]) =>
      setViewport(({ left, top, zoom }) => clampViewport({ left: left + x / zoom, top: top + y / zoom, zoom })),
    resetViewport: () => setViewport(FULL_VIEWPORT),
  };
}
