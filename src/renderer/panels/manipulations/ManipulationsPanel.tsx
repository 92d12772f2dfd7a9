import type { ReactNode } from 'react';
import { getRecipeView } from '../../recipes/registry.ts';
import { useWorkspace } from '../../state/workspace.ts';

export function ManipulationsPanel(): ReactNode {
  const view = getRecipeView(useWorkspace().form.recipe);
  return <view.ManipulationsPanel />;
}
