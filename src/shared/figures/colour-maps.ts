// The two colour maps for all maps. In both, equal steps in value are equal steps in lightness.
import { lab, rgb, type RGBColor } from 'd3-color';
import { interpolateInferno } from 'd3-scale-chromatic';

export interface ColourMap {
  /** For 256 levels, from the lowest value to the highest. */
  colours: RGBColor[];
  ends: [string, string];
}

const fractions = Array.from({ length: 256 }, (_, level) => level / 255);

/** Interpolates linearly in CIELAB, from near white at 0.5 to a blue at 0 and a red at 1 of equal lightness. */
function interpolateDiverging(fraction: number): RGBColor {
  const centreDistance = Math.abs(2 * fraction - 1);
  const [a, b] = fraction < 0.5 ? [4, -48] : [54, 30];
  return rgb(lab(96 - 62 * centreDistance, a * centreDistance, b * centreDistance)).clamp();
}

export const COLOUR_MAPS = {
  map: { colours: fractions.map((fraction) => rgb(interpolateInferno(fraction))), ends: ['0', '1'] },
  difference: { colours: fractions.map(interpolateDiverging), ends: ['−1', '+1'] },
} satisfies Record<string, ColourMap>;

export interface ColourScale {
  kind: keyof typeof COLOUR_MAPS;
  label: string;
}

export const PER_MAP_SCALE: ColourScale = { kind: 'map', label: 'scaled per map' };
