import { getNiceTickValues } from 'recharts';
import type { AxisTick } from './spec.ts';

/** Returns about `count` round tick values whose range includes every finite value of `span`. */
export function computeLinearTicks(span: number[], count: number): number[] {
  const finiteValues = span.filter(Number.isFinite);
  const [low, high] = finiteValues.length > 0 ? [Math.min(...finiteValues), Math.max(...finiteValues)] : [1, 1];
  const [first, second] = getNiceTickValues([0, high - low || 1], count, true, 'snap125');
  const step = second - first;
  const firstIndex = Math.floor(low / step + 1e-9);
  const lastIndex = Math.ceil(high / step - 1e-9);
  return Array.from({ length: Math.max(2, lastIndex - firstIndex + 1) }, (_, index) =>
    Number(((firstIndex + index) * step).toPrecision(10)),
  );
}

/** Formats all `ticks` with the same number of decimals, unless `isLog`. */
export function formatTicks(ticks: number[], isLog = false): AxisTick[] {
  const decimalCount = isLog ? 0 : Math.max(...ticks.map((tick) => String(tick).split('.').at(1)?.length ?? 0));
  return ticks.map((position) => ({
    position,
    text: (decimalCount ? position.toFixed(decimalCount) : String(position)).replace('-', '−'),
  }));
}
