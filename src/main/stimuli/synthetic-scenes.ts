// Draws the demo's stimuli as SVG: a cartoon target and a smaller distractor on a cluttered background.
import type { Random } from '../utils/random.ts';

export interface SceneCircle {
  x: number;
  y: number;
  radius: number;
}

interface Palette {
  main: string;
  dark: string;
  accent: string;
}

interface SceneObject {
  animate: boolean;
  /** Returns SVG elements with coordinates from -50 to 50. */
  draw(palette: Palette): string;
  /** The face, or the detail that attracts gaze. */
  focus: SceneCircle;
}

const drawEye = (x: number, y: number): string =>
  `<circle cx="${x}" cy="${y}" r="5.5" fill="#fff"/><circle cx="${x + 1}" cy="${y}" r="3" fill="#111"/>`;
const drawWheel = (x: number): string =>
  `<circle cx="${x}" cy="20" r="12" fill="#222"/><circle cx="${x}" cy="20" r="5" fill="#ccc"/>`;

const SCENE_OBJECTS = {
  cat: {
    animate: true,
    focus: { x: 8, y: -20, radius: 24 },
    draw: ({ main, dark }) =>
      `<path d="M-22 38Q-52 30-40 0" fill="none" stroke="${dark}" stroke-width="7" stroke-linecap="round"/>` +
      `<ellipse cx="0" cy="22" rx="25" ry="27" fill="${dark}"/><path d="M-13-26l1-24 17 12h6l17-12 1 24z" fill="${main}"/>` +
      `<ellipse cx="8" cy="-19" rx="23" ry="20" fill="${main}"/>${drawEye(-1, -22)}${drawEye(17, -22)}` +
      `<path d="M4-13h8l-4 5zM-2-10h-20M18-10h20" fill="#111" stroke="#111" stroke-width="1.2"/>`,
  },
  fish: {
    animate: true,
    focus: { x: 29, y: -2, radius: 19 },
    draw: ({ main, dark }) =>
      `<path d="M-20 0l-30-23v46zM-6-18l12-18 14 18z" fill="${dark}"/><ellipse cx="10" cy="0" rx="38" ry="22" fill="${main}"/>` +
      `<path d="M-10-17q7 17 0 34M2-20q7 20 0 40M14-20q7 20 0 40" fill="none" stroke="${dark}" stroke-width="4"/>${drawEye(32, -5)}`,
  },
  bird: {
    animate: true,
    focus: { x: 25, y: -26, radius: 20 },
    draw: ({ main, dark }) =>
      `<path d="M-6 20v28h8M8 20v28h8" fill="none" stroke="#5b3a1a" stroke-width="3.5"/><path d="M-18-4l-32-14 18 30z" fill="${dark}"/>` +
      `<ellipse cx="-2" cy="3" rx="29" ry="21" fill="${main}"/><path d="M-22 0q20-14 32 2-14 18-32-2" fill="${dark}"/>` +
      `<path d="M34-32l17 7-17 6z" fill="#f29d0c"/><circle cx="21" cy="-25" r="16" fill="${main}"/>${drawEye(24, -28)}`,
  },
  house: {
    animate: false,
    focus: { x: 0, y: 18, radius: 22 },
    draw: ({ main, dark, accent }) =>
      `<path d="M-35-6h70v50h-70z" fill="${main}"/><path d="M20-44h10v26h-10zM-46-5l46-41 46 41z" fill="${dark}"/>` +
      `<path d="M6 12h19v32h-19z" fill="${accent}"/><path d="M-26 6h22v20h-22zM-15 6v20M-26 16h22" fill="#eef" stroke="#333" stroke-width="2"/>`,
  },
  car: {
    animate: false,
    focus: { x: 6, y: -8, radius: 24 },
    draw: ({ main }) =>
      `<path d="M-49 18v-20l15-3 11-20h36l16 20 20 5v18z" fill="${main}"/>` +
      `<path d="M-27-5l7-15h13v15zM-2-5v-15h13l11 15z" fill="#dff"/>${drawWheel(-27)}${drawWheel(28)}`,
  },
  flower: {
    animate: false,
    focus: { x: 0, y: -20, radius: 22 },
    draw: ({ main, accent }) =>
      `<path d="M0-10v60M0 36q22-2 26-20-20 0-26 20" fill="#2f7d32" stroke="#2f7d32" stroke-width="5"/>` +
      [0, 60, 120]
        .map((angle) => `<ellipse cy="-20" rx="30" ry="8" fill="${main}" transform="rotate(${angle} 0 -20)"/>`)
        .join('') +
      `<circle cy="-20" r="10" fill="${accent}"/>`,
  },
} satisfies Record<string, SceneObject>;

export type DrawnCategory = keyof typeof SCENE_OBJECTS;
export const DRAWN_CATEGORIES = Object.keys(SCENE_OBJECTS) as DrawnCategory[];

/** All coordinates are from 0 to 100. */
export interface SyntheticScene {
  svg: string;
  animate: boolean;
  body: SceneCircle;
  focus: SceneCircle;
}

export function drawScene(category: DrawnCategory, random: Random): SyntheticScene {
  const target: SceneObject = SCENE_OBJECTS[category];
  const formatHsl = (hue: number, saturation: number, lightness: number): string =>
    `hsl(${Math.round(hue) % 360},${saturation}%,${lightness}%)`;
  const hue = random.uniform(0, 360);
  const backgroundHue = random.uniform(0, 360);
  const scale = random.uniform(0.4, 0.52);
  const facing = random.below(2) * 2 - 1;
  const angle = random.uniform(0, 2 * Math.PI);
  const computePosition = (distance: number): number[] => [
    50 + distance * Math.cos(angle),
    50 + distance * Math.sin(angle),
  ];
  const [x, y] = computePosition(random.uniform(12, 27));
  const clutter = Array.from({ length: 9 }, () => {
    const shape = `cx="${random.uniform(0, 100)}" cy="${random.uniform(0, 100)}" rx="${random.uniform(2, 9)}" ry="${random.uniform(2, 7)}"`;
    return `<ellipse ${shape} fill="${formatHsl(backgroundHue + random.uniform(0, 120), 30, 66 + random.below(24))}"/>`;
  });
  const createPalette = (baseHue: number): Palette => ({
    main: formatHsl(baseHue, 62, 48),
    dark: formatHsl(baseHue, 55, 30),
    accent: formatHsl(baseHue + 160, 70, 42),
  });
  const distractor = SCENE_OBJECTS[DRAWN_CATEGORIES[random.below(DRAWN_CATEGORIES.length)]].draw(
    createPalette(random.uniform(0, 360)),
  );
  const svg =
    `<path d="M0 0h100v100H0z" fill="${formatHsl(backgroundHue, 32, 86)}"/>` +
    `<path d="M0 ${random.uniform(55, 85)}L100 ${random.uniform(55, 85)}V100H0z" fill="${formatHsl(backgroundHue + 50, 24, 74)}"/>` +
    `${clutter.join('')}<g transform="translate(${computePosition(-33).join(' ')}) scale(0.28)">${distractor}</g>` +
    `<g transform="translate(${x} ${y}) scale(${facing * scale} ${scale})">${target.draw(createPalette(hue))}</g>`;
  const { focus } = target;
  return {
    svg,
    animate: target.animate,
    body: { x, y, radius: 40 * scale },
    focus: { x: x + facing * scale * focus.x, y: y + scale * focus.y, radius: scale * focus.radius },
  };
}

/** Stacks `drawings` vertically in one SVG file, which renders much faster than separate files. `size` is in pixels. */
export function buildSvgStrip(drawings: string[], size: number): Buffer {
  const tiles = drawings.map(
    (svg, row) => `<svg y="${row * size}" width="${size}" height="${size}" viewBox="0 0 100 100">${svg}</svg>`,
  );
  return Buffer.from(
    `<svg xmlns="http://www.w3.org/2000/svg" width="${size}" height="${size * drawings.length}">${tiles.join('')}</svg>`,
  );
}
