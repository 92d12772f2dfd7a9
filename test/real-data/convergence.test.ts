import { afterAll, expect, test } from 'vitest';
import { QUICK_GUIDED_FOCUS_STUDY } from '../../src/main/recipes/guided-focus/presets.ts';
import { getDataPath } from '../helpers/data.ts';
import { TestWorkspace } from '../helpers/workspace.ts';
import { loadStudyTables } from '../helpers/study-tables.ts';

const lab = new TestWorkspace();
afterAll(() => lab.remove());

test.each(['osie-240', 'object-categorisation/edge'])(
  'on %s, every run of the form’s default study stops after its validation loss has stopped falling',
  async (directory) => {
    const project = `${directory.replace('/', '-')}.likeness`;
    await lab.run('import', 'stimuli', project, getDataPath(directory, 'images'));
    const { stderr } = await lab.run('run', project, lab.write('quick.yaml', JSON.stringify(QUICK_GUIDED_FOCUS_STUDY)));
    expect(stderr).not.toContain('still falling');
    const runs = Map.groupBy(loadStudyTables(lab.path(project))['details/training.csv'], ({ run }) => run);
    expect(runs.size).toBe(QUICK_GUIDED_FOCUS_STUDY.runs);
    for (const epochs of runs.values()) {
      const losses = epochs.map((epoch) => epoch.validation_loss);
      expect(losses.length - 1 - losses.indexOf(Math.min(...losses))).toBe(QUICK_GUIDED_FOCUS_STUDY.patience);
    }
  },
);
