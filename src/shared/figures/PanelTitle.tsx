import type { ReactNode } from 'react';
import type { PanelSpec } from './spec.ts';
import { CHARACTER_WIDTH, TEXT_COLOUR, truncateLabel } from './style.ts';

export function PanelTitle({ panel: { letter, title }, width }: { panel: PanelSpec; width: number }): ReactNode {
  return (
    <g fill={TEXT_COLOUR}>
      <text x={2} y={16} fontSize={15} fontWeight={700}>
        {letter}
      </text>
      <text x={22} y={16} fontSize={12} fontWeight={600}>
        {truncateLabel(title, Math.floor((width - 24) / CHARACTER_WIDTH))}
      </text>
    </g>
  );
}
