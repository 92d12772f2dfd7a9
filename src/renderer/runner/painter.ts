// Draws each phase of a trial in screen pixels. The task designer's preview also uses this module.
import type { TaskScript } from '../api.ts';

type Rectangle = TaskScript['choices'][number]['bounds'];
export type Point = [x: number, y: number];

export const getForegroundColour = (background: number): string => (background < 118 ? '#fff' : '#000');

export const formatKeyLabel = (key: string): string =>
  ({ arrowleft: '←', arrowright: '→', arrowup: '↑', arrowdown: '↓' })[key] ?? key.toUpperCase();

export function findChoiceAtPoint({ choices }: TaskScript, [x, y]: Point): TaskScript['choices'][number] | undefined {
  return choices.find(
    ({ bounds }) =>
      x >= bounds.left && x < bounds.left + bounds.width && y >= bounds.top && y < bounds.top + bounds.height,
  );
}

export class TrialPainter {
  private readonly context: CanvasRenderingContext2D;
  private readonly script: TaskScript;
  private readonly foregroundColour: string;

  constructor(context: CanvasRenderingContext2D, script: TaskScript) {
    this.context = context;
    this.script = script;
    this.foregroundColour = getForegroundColour(script.design.background);
  }

  /** Fills the background. The photodiode corner, if enabled, is white only while `isImageOn`. */
  drawBlank(isImageOn = false): void {
    const { design, screen, pixelsPerDegree } = this.script;
    this.fillRectangle(`rgb(${design.background} ${design.background} ${design.background})`, {
      left: 0,
      top: 0,
      ...screen,
    });
    const size = Math.round(2 * pixelsPerDegree);
    if (design.photodiode)
      this.fillRectangle(isImageOn ? '#fff' : '#000', { left: 0, top: 0, width: size, height: size });
  }

  drawCross(): void {
    this.drawBlank();
    const { screen, pixelsPerDegree } = this.script;
    const [armLength, halfThickness] = [0.3, 0.04].map((degrees) => Math.max(1, Math.round(degrees * pixelsPerDegree)));
    for (const [halfWidth, halfHeight] of [
      [armLength, halfThickness],
      [halfThickness, armLength],
    ])
      this.fillRectangle(this.foregroundColour, {
        left: (screen.width >> 1) - halfWidth,
        top: (screen.height >> 1) - halfHeight,
        width: 2 * halfWidth,
        height: 2 * halfHeight,
      });
  }

  /** Draws `bitmap` at integer coordinates and at its native size, so that it is not resampled. */
  drawImage(bitmap: ImageBitmap, { left, top }: Rectangle, isImage: boolean): void {
    this.drawBlank(isImage);
    this.context.drawImage(bitmap, left, top);
  }

  drawChoices(icons: (ImageBitmap | null)[], pointer: Point | null): void {
    this.drawBlank();
    const { context, script } = this;
    const hoveredChoice = pointer && findChoiceAtPoint(script, pointer);
    for (const [index, choice] of script.choices.entries()) {
      const { left, top, width, height } = choice.bounds;
      const icon = icons[index];
      const key = script.design.answerBy === 'keys' ? formatKeyLabel(choice.key) : null;
      if (icon) context.drawImage(icon, left, top);
      else {
        this.fillRectangle('#f1f1f1', choice.bounds);
        this.drawText(choice.label, [left + width / 2, top + height / 2], height / 4.5, '#000', 0.9 * width);
      }
      if (key) this.drawText(key, [left + width / 2, top + 1.14 * height], height / 5, this.foregroundColour, width);
      if (choice !== hoveredChoice) continue;
      context.strokeStyle = this.foregroundColour;
      context.lineWidth = Math.max(2, width / 25);
      context.strokeRect(left, top, width, height);
    }
    if (!pointer) return;
    context.beginPath();
    context.arc(...pointer, 0.18 * script.pixelsPerDegree, 0, 2 * Math.PI);
    context.fillStyle = '#000';
    context.strokeStyle = '#fff';
    context.lineWidth = 2;
    context.fill();
    context.stroke();
  }

  drawFeedback(text: string): void {
    this.drawBlank();
    const { screen, pixelsPerDegree } = this.script;
    this.drawText(
      text,
      [screen.width / 2, screen.height / 2],
      0.8 * pixelsPerDegree,
      this.foregroundColour,
      screen.width,
    );
  }

  private fillRectangle(colour: string, { left, top, width, height }: Rectangle): void {
    this.context.fillStyle = colour;
    this.context.fillRect(left, top, width, height);
  }

  /** Reduces the font size if `text` would be wider than `maxWidth`. */
  private drawText(text: string, [x, y]: Point, size: number, colour: string, maxWidth: number): void {
    const { context } = this;
    const formatFont = (pixels: number): string => `500 ${pixels}px "Inter Variable", system-ui, sans-serif`;
    context.font = formatFont(size);
    context.font = formatFont(size * Math.min(1, maxWidth / context.measureText(text).width));
    context.fillStyle = colour;
    context.textAlign = 'center';
    context.textBaseline = 'middle';
    context.fillText(text, x, y);
  }
}
