// The table of all trials that were run in the application, with their measured timing.
import { countDroppedFrames, isMistimed, TRIAL_PHASES } from '../../behaviour/tasks/outcome.ts';
import { getTrialItem } from '../../behaviour/tasks/plan.ts';
import type { Project } from '../../project/project.ts';
import { loadTrialOutcomes, loadTaskSession, loadTaskSessionRows } from '../../project/repositories/task-sessions.ts';
import type { CsvCell } from '../../io/tables/write-csv.ts';
import type { ReportTable } from '../../reports/report-table.ts';

export function buildTaskSessionTable(project: Project): ReportTable {
  function* generateRows(): Generator<CsvCell[]> {
    for (const { id } of loadTaskSessionRows(project)) {
      const { task, participant, number, excluded, design, plan } = loadTaskSession(project, id);
      for (const outcome of loadTrialOutcomes(project, id)) {
        const { position, finishedAt, response, responseMs, timing, hz, screen } = outcome;
        const trial = plan.trials[position];
        const { path, category, level } = getTrialItem(plan, trial);
        const key =
          design.answerBy === 'keys' ? plan.choices.find((choice) => choice.category === response)?.key : null;
        const isCorrect = level === null ? Number(response === category) : null;
        yield [
          task,
          participant,
          number,
          position + 1,
          finishedAt,
          Number(trial.practice),
          design.blocks[trial.block].name,
          path,
          design.conditions[trial.condition],
          trial.side,
          category,
          level,
          response,
          key,
          isCorrect,
          responseMs,
          Number(!trial.practice && excluded === null && !isMistimed(outcome)),
          Number(outcome.resumed),
          countDroppedFrames(outcome),
          ...TRIAL_PHASES.flatMap((phase) => [
            timing[phase]?.planned,
            timing[phase]?.frames,
            timing[phase]?.ms,
            timing[phase]?.dropped,
          ]),
          hz,
          Number(outcome.synchronised),
          screen.width,
          screen.height,
          screen.widthCm,
          screen.distanceCm,
        ];
      }
    }
  }
  const columns = [
    'task',
    'participant',
    'number',
    'trial',
    'finished_at',
    'practice',
    'block',
    'image',
    'condition',
    'side',
    'category',
    'level',
    'response',
    'key',
    'correct',
    'response_ms',
    'counts',
    'resumed',
    'dropped_frames',
    ...TRIAL_PHASES.flatMap((phase) =>
      ['planned_frames', 'frames', 'ms', 'dropped_frames'].map((suffix) => `${phase}_${suffix}`),
    ),
    'refresh_hz',
    'synchronised',
    'screen_width_px',
    'screen_height_px',
    'screen_width_cm',
    'distance_cm',
  ];
  return { columns, rows: generateRows() };
}
