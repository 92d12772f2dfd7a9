import { Checkbox } from '@mantine/core';
import type { ReactNode } from 'react';
import { LabelledSlider } from '../../components/LabelledSlider.tsx';
import { ColourBar } from '../../components/ColourBar.tsx';
import { usePersistentState } from '../../components/use-persistent-state.ts';
import { formatPercent } from '../../format.ts';

interface OverlaySettings {
  opacity: number;
  isPixelated: boolean;
  /** The controls are separate, because each view arranges them differently. */
  controls: Record<'slider' | 'colourBar' | 'pixelationCheckbox', ReactNode>;
}

export function useOverlaySettings(): OverlaySettings {
  const [opacity, setOpacity] = usePersistentState('opacity', 0.6);
  const [isPixelated, setIsPixelated] = usePersistentState('own grid', false);
  const controls = {
    slider: (
      <LabelledSlider
        label="Opacity"
        value={opacity}
        range={[0, 1, 0.05]}
        format={formatPercent}
        onChange={setOpacity}
      />
    ),
    colourBar: <ColourBar label="scaled per map" />,
    pixelationCheckbox: (
      <Checkbox
        size="xs"
        label="Native resolution"
        checked={isPixelated}
        onChange={(event) => setIsPixelated(event.target.checked)}
      />
    ),
  };
  return { opacity, isPixelated, controls };
}
