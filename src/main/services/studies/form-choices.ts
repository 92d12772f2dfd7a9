import { CONDITION_NAMES, CONDITIONS, type Condition } from '../../manipulations/index.ts';
import { METRIC_NAMES, METRICS, type MetricName } from '../../metrics/registry.ts';
import { NETWORK_NAMES, NETWORKS, type NetworkName } from '../../networks/architectures/index.ts';
import { mapRecipes, type RecipeName, type RECIPES } from '../../recipes/registry.ts';

export interface FormChoices {
  networks: ({ name: NetworkName } & Pick<(typeof NETWORKS)[NetworkName], 'title' | 'inputSize' | 'defaultWeights'>)[];
  conditions: ({ name: Condition } & (typeof CONDITIONS)[Condition])[];
  metrics: ({ name: MetricName } & (typeof METRICS)[MetricName])[];
  presets: { [Name in RecipeName]: (typeof RECIPES)[Name]['presets'] };
}

/** Returns the values that the study forms offer. */
export function listFormChoices(): FormChoices {
  return {
    networks: NETWORK_NAMES.map((name) => {
      const { title, inputSize, defaultWeights } = NETWORKS[name];
      return { name, title, inputSize, defaultWeights };
    }),
    conditions: CONDITION_NAMES.map((name) => ({ name, ...CONDITIONS[name] })),
    metrics: METRIC_NAMES.map((name) => ({ name, ...METRICS[name] })),
    presets: mapRecipes(({ presets }) => presets) as FormChoices['presets'],
  };
}
