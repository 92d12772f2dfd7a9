import type { OverlayLayers } from './load-overlay.ts';
import { FULL_VIEWPORT, type Viewport } from './use-viewport.ts';

export interface OverlayAnnotations {
  /** `x` and `y` are fractions of the image's width and height, and `duration` is in ms. */
  fixations: { x: number; y: number; duration: number }[];
  regions: { name: string; outline: ImageBitmap }[];
}

export interface OverlayStyle extends Partial<OverlayAnnotations> {
  opacity: number;
  /** Whether the map is drawn without interpolation. */
  isPixelated?: boolean;
  viewport?: Viewport;
}

/** Draws one overlay, for the screen or for an exported figure. `width` and `height` are in canvas pixels. */
export function drawOverlay(
  context: CanvasRenderingContext2D,
  { width, height }: { width: number; height: number },
  { background, map }: Pick<OverlayLayers, 'background' | 'map'>,
  { viewport: { left, top, zoom } = FULL_VIEWPORT, opacity, isPixelated, regions = [], fixations = [] }: OverlayStyle,
): void {
  const bounds = [-left * zoom * width, -top * zoom * height, zoom * width, zoom * height] as const;
  context.save();
  context.beginPath();
  context.rect(0, 0, width, height);
  context.clip();
  context.fillStyle = '#808080';
  context.fill();
  context.imageSmoothingQuality = 'medium';
  // Red and blue in the image would be mistaken for the colours of a difference map.
  context.filter = map?.kind === 'difference' ? 'grayscale(1)' : 'none';
  if (background) context.drawImage(background, ...bounds);
  context.filter = 'none';
  Object.assign(context, { globalAlpha: opacity, imageSmoothingEnabled: !isPixelated });
  if (map) context.drawImage(map.bitmap, ...bounds);
  Object.assign(context, { globalAlpha: 1, imageSmoothingEnabled: true });
  for (const { outline } of regions) context.drawImage(outline, ...bounds);
  const meanLength = Math.sqrt(width * height);
  Object.assign(context, { fillStyle: '#0b7285aa', strokeStyle: '#fff', lineWidth: meanLength / 400 });
  for (const { x, y, duration } of fixations) {
    context.beginPath();
    // The marker's area is proportional to the fixation's duration, up to 1000 ms.
    const radius = 0.009 * meanLength * Math.sqrt((zoom * Math.min(duration, 1000)) / 200);
    context.arc(bounds[0] + x * bounds[2], bounds[1] + y * bounds[3], radius, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
  context.restore();
}
