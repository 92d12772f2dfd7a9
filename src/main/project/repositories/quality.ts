// Quality summaries, which tell the staff whether one participant's recording is usable.
import { upperFirst, uniq } from 'es-toolkit';
import { definesImages } from '../../gaze/mapping-fields.ts';
import { MISSING_RESOURCES_WARNING } from '../../gaze/trials/resources.ts';
import { assessQuality, type QualityAssessment, type QualityMeasures } from '../../gaze/quality-status.ts';
import { mean, median, dropMissingValues, sum } from '../../statistics/descriptive.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import { getCached } from '../query-cache.ts';
import { loadExclusionReason, formatRecordingSubject } from './exclusions.ts';
import type { RecordingDetails } from './gaze.ts';
import type { Project } from '../project.ts';
import { loadTrialRows, type TrialRow } from './trials.ts';

export interface RecordingRow extends RecordingDetails {
  id: string;
  name: string;
  format: string;
}

export interface RecordingQuality extends QualityAssessment {
  recording: string;
  file: string;
  format: string;
  participant: string;
  /** The number of trials, including practice and excluded ones. */
  trials: number;
  excludedTrialCount: number;
  /** The reason for excluding the participant, or null. */
  excluded: string | null;
  /** The reason for excluding this recording, or null. */
  recordingExcluded: string | null;
  /** The subject with which this recording is excluded. */
  exclusionSubject: string;
  values: QualityMeasures;
}

/** Returns the recordings, with the newest first. */
export function loadRecordingRows(project: Project): RecordingRow[] {
  const rows = project.queryRows<Record<'id' | 'name' | 'format' | 'details', string>>(
    'SELECT id, name, format, details FROM recordings ORDER BY rowid DESC',
  );
  return rows.map(({ details, ...row }) => ({ ...row, ...(JSON.parse(details) as RecordingDetails) }));
}

function computeQualityMeasures(trials: TrialRow[]): QualityMeasures {
  const getColumn = (name: 'loss' | 'precision' | 'drift' | 'validationError' | 'fixatedMs' | 'onImageMs'): number[] =>
    dropMissingValues(trials.map((trial) => trial[name] ?? NaN));
  return {
    // This is the worst calibration under which any trial was recorded.
    validationError: getColumn('validationError').reduce((worst, error) => (worst >= error ? worst : error), NaN),
    loss: mean(getColumn('loss')),
    precision: median(getColumn('precision')),
    drift: median(getColumn('drift')),
    onImage: sum(getColumn('onImageMs')) / sum(getColumn('fixatedMs')),
  };
}

/** Returns a summary for each participant in the recording. Practice and excluded trials do not affect the measures. */
function assessRecording(
  project: Project,
  { id, name, format, mapping, warnings: storedWarnings }: RecordingRow,
): RecordingQuality[] {
  // Projects of formats 1 to 4 stored this warning even where the mapping replaced those files.
  const warnings = storedWarnings.filter(
    (warning) => !(definesImages(mapping) && warning.startsWith(MISSING_RESOURCES_WARNING)),
  );
  return [...Map.groupBy(loadTrialRows(project, { recording: id }), ({ participant }) => participant)].map(
    ([participant, trials]): RecordingQuality => {
      const includedTrials = trials.filter(({ practice, excluded }) => !practice && excluded === null);
      const unmatched = uniq(includedTrials.flatMap((trial) => trial.unmatched ?? []));
      const recordingWarnings = [
        ...warnings.map(upperFirst),
        ...(unmatched.length > 0
          ? [
              `The project lacks ${formatCount(unmatched.length, 'image')} that it shows: ${formatTruncatedList(unmatched, 3)}.`,
            ]
          : []),
      ];
      const values = computeQualityMeasures(includedTrials);
      const excludedTrialCount = trials.filter(({ excluded }) => excluded !== null).length;
      const exclusionSubject = formatRecordingSubject(id, participant);
      const summary = {
        recording: id,
        file: name,
        format,
        participant,
        trials: trials.length,
        excludedTrialCount,
        recordingExcluded: loadExclusionReason(project, 'recording', exclusionSubject),
        excluded: loadExclusionReason(project, 'participant', participant),
        exclusionSubject,
      };
      return { ...summary, values, ...assessQuality(values, recordingWarnings) };
    },
  );
}

export const loadRecordingQuality = (project: Project, recording: RecordingRow): RecordingQuality[] =>
  getCached(project, ['recording quality', recording.id], () => assessRecording(project, recording));

export function loadQualitySummaries(project: Project, recordingIds?: string[]): RecordingQuality[] {
  return loadRecordingRows(project)
    .filter(({ id }) => recordingIds?.includes(id) ?? true)
    .flatMap((recording) => loadRecordingQuality(project, recording));
}
