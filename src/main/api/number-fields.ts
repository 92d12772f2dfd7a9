// Validates one numeric form field with the form's own schema, so that the error can be shown at that field.
import { z } from 'zod';
import { upperFirst } from 'es-toolkit';
import { blockSchema, taskDesignSchema, screenSchema } from '../behaviour/tasks/design.ts';
import { positiveNumberSchema } from '../gaze/mapping.ts';
import { faceSettingsSchema } from '../stimuli/faces/settings.ts';
import { mapRecipes } from '../recipes/registry.ts';
import { procedure } from './procedure.ts';
import { counterbalancingIndex } from './task-sessions.ts';
import { participantTargetSchema } from './recordings.ts';
import { participantCount } from './tasks.ts';
import { describeIssue } from '../utils/validation.ts';

const FIELD_SCHEMAS_BY_FORM = {
  ...mapRecipes(({ options }) => options.shape),
  task: { ...taskDesignSchema.shape, counterbalancingIndex, participantCount },
  block: blockSchema.shape,
  screen: screenSchema.shape,
  faces: faceSettingsSchema.shape,
  gaze: { positiveNumber: positiveNumberSchema, participantTarget: participantTargetSchema },
};

const numberRuleSchema = z.tuple([
  z.enum(Object.keys(FIELD_SCHEMAS_BY_FORM) as (keyof typeof FIELD_SCHEMAS_BY_FORM)[]),
  z.string(),
]);
/** The name of a form, and the name of one of its fields. */
export type NumberRule = z.input<typeof numberRuleSchema>;

/** Returns the error, or null if the value is valid. */
export const checkNumber = procedure
  .input(z.object({ rule: numberRuleSchema, value: z.number() }))
  .handler(({ input }) => {
    const [form, field] = input.rule;
    const schemas: Record<string, z.core.$ZodType> = FIELD_SCHEMAS_BY_FORM[form];
    const issue = z.safeParse(schemas[field], input.value).error?.issues.at(0);
    return issue ? `${upperFirst(describeIssue(issue))}.` : null;
  });
