// Helpers that the figures, tables and texts of this recipe share.
import { getConditionGroup, formatConditionTitle, type ConditionGroup } from '../../../manipulations/conditions.ts';
import { computeMoments, type Moments } from '../../../statistics/descriptive.ts';
import type { ParticipantCurve } from '../../../steps/analysis/participant-curves.ts';
import type { PseCell } from '../../../steps/analysis/pse-comparison.ts';
import type { HumanBenchmarkResults } from '../results.ts';
import { formatNumber } from '../../../../shared/format.ts';

export type TitledCell = PseCell & { title: string };

export const PART_TITLES: Record<ConditionGroup, string> = {
  'whole-face': 'The whole face',
  occlusion: 'A part covered',
  apertures: 'Only a part visible',
  other: 'Other conditions',
};

/** Returns the names of the study's conditions by group, in the paper's order. Empty groups are omitted. */
export function groupConditions({ conditions }: HumanBenchmarkResults['manifest']): [ConditionGroup, string[]][] {
  const names = Map.groupBy(
    conditions.map(({ name }) => name),
    getConditionGroup,
  );
  return (Object.keys(PART_TITLES) as ConditionGroup[]).flatMap((part): [ConditionGroup, string[]][] => {
    const partNames = names.get(part);
    return partNames ? [[part, partNames]] : [];
  });
}

/** Like `groupConditions`, without the conditions in which only imported maps are tested. */
export function groupComparedConditions({ manifest, comparison }: HumanBenchmarkResults): [ConditionGroup, string[]][] {
  const conditions = manifest.conditions.filter(({ name }) =>
    comparison?.cells.some(({ condition }) => condition === name),
  );
  return groupConditions({ ...manifest, conditions });
}

/** Returns the results in `condition` of the networks and of the imported models that have it. */
export function listConditionCells({ comparison, entries }: HumanBenchmarkResults, condition: string): TitledCell[] {
  return entries.flatMap(({ network, title }) => {
    const cell = comparison?.cells.find(
      (candidate) => candidate.network === network && candidate.condition === condition,
    );
    return cell ? { ...cell, title } : [];
  });
}

export const getEntryTitle = ({ entries }: HumanBenchmarkResults, name: string): string =>
  entries.find(({ network }) => network === name)?.title ?? name;

export const hasSeveralRuns = ({ comparison }: HumanBenchmarkResults): boolean =>
  comparison?.cells.some(({ runs }) => runs.length > 1) ?? false;

export interface ParticipantGroup extends Pick<ParticipantCurve, 'continuum' | 'condition'> {
  /** Empty if the responses name neither a continuum nor a condition. */
  title: string;
  members: ParticipantCurve[];
  pse: Moments;
}

/** Groups the participants' fits by continuum and condition. */
export function groupParticipants({ people }: HumanBenchmarkResults): ParticipantGroup[] {
  return [...Map.groupBy(people, ({ continuum, condition }) => `${continuum}\n${condition}`).values()].map(
    (members) => {
      const [{ continuum, condition }] = members;
      const title = [continuum, condition].filter(Boolean).join(', ');
      return { continuum, condition, title, members, pse: computeMoments(members.map(({ pse }) => pse)) };
    },
  );
}

/** Returns a formatter for levels, with enough decimals to resolve a thousandth of the tested range. */
export function createLevelFormatter({ manifest, people }: HumanBenchmarkResults): (level: number) => string {
  const levels = manifest.continuum?.levels ?? people.at(0)?.levels.map(({ x }) => x) ?? [];
  const decimalCount = Math.max(
    0,
    Math.min(8, 3 - Math.round(Math.log10(Math.max(...levels) - Math.min(...levels) || 1))),
  );
  return (level) => formatNumber(level, decimalCount);
}

export const formatConditionInSentence = (condition: string): string => formatConditionTitle(condition).toLowerCase();
