// Renders figures headlessly. recharts renders nothing on a server, so this module provides a DOM.
import { parseHTML } from 'linkedom';
import { createElement } from 'react';
import sharp from 'sharp';
import { layOutFigure } from '../../shared/figures/layout.ts';
import type { FigureSpec } from '../../shared/figures/spec.ts';
import { FONT_FAMILY } from '../../shared/figures/style.ts';
import type { ProgressCallback } from '../utils/progress.ts';

const WIDTH_PX = 860;
/** The width of a two-column journal figure. */
const WIDTH_MM = 180;
const DOTS_PER_INCH = 300;

async function renderSvg(figure: FigureSpec): Promise<string> {
  // These modules check for a global `document` at import time.
  const [{ flushSync }, { createRoot }, { FigureView }] = await Promise.all([
    import('react-dom'),
    import('react-dom/client'),
    import('../../shared/figures/FigureView.tsx'),
  ]);
  const container = document.body.appendChild(document.createElement('div'));
  const errors: unknown[] = [];
  const root = createRoot(container, { onUncaughtError: (error) => errors.push(error) });
  flushSync(() => root.render(createElement(FigureView, { figure, width: WIDTH_PX })));
  // recharts resolves its axes and scales over several renders, so wait until the markup is stable.
  for (let previousHtml = ''; previousHtml !== container.innerHTML; await new Promise(setImmediate))
    previousHtml = container.innerHTML;
  if (errors.length > 0) throw errors[0];
  const { positions: panelPositions, height } = layOutFigure(figure, WIDTH_PX);
  const parts = [{ left: 0, top: 0 }, ...panelPositions].map(({ left, top }, partIndex) => {
    const svg = container.children[0].children[partIndex].querySelector('svg');
    svg?.removeAttribute('style');
    return `<g transform="translate(${left} ${top})">${svg?.outerHTML ?? ''}</g>`;
  });
  root.unmount();
  const size = `width="${WIDTH_MM}mm" height="${((WIDTH_MM * height) / WIDTH_PX).toFixed(1)}mm" viewBox="0 0 ${WIDTH_PX} ${height}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="${FONT_FAMILY}"><rect width="100%" height="100%" fill="white"/>${parts.join('')}</svg>\n`;
}

export interface RenderedFigure {
  svg: string;
  png: Uint8Array;
}

export async function renderFigures(figures: FigureSpec[], onProgress: ProgressCallback): Promise<RenderedFigure[]> {
  const { document, Element, SVGElement } = parseHTML('<html><body></body></html>');
  const animationFrameFunctions = { requestAnimationFrame: setImmediate, cancelAnimationFrame: clearImmediate };
  const window = {
    document,
    HTMLIFrameElement: Element,
    setTimeout,
    getComputedStyle: () => ({}),
    ...animationFrameFunctions,
  };
  Object.assign(globalThis, { window, document, SVGElement, ...animationFrameFunctions });
  const renderedFigures: Promise<RenderedFigure>[] = [];
  for (const figure of figures) {
    const svg = await renderSvg(figure);
    const image = sharp(Buffer.from(svg)).resize(Math.round((WIDTH_MM / 25.4) * DOTS_PER_INCH));
    renderedFigures.push(
      image
        .withDensity(DOTS_PER_INCH)
        .png()
        .toBuffer()
        .then((png) => ({ svg, png })),
    );
    onProgress({ fraction: renderedFigures.length / figures.length });
  }
  return Promise.all(renderedFigures);
}
