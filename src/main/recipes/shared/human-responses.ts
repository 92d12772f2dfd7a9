// Builds the human responses that a study compares with its networks' predictions.
import { uniq } from 'es-toolkit';
import { encodeResponses, OTHER_RESPONSE_CODE } from '../../behaviour/response-codes.ts';
import type { StoredImage } from '../../project/repositories/images.ts';
import type { ImageResponse } from '../../project/repositories/responses.ts';
import { compareCodePoints } from '../../utils/arrays.ts';
import { UserError } from '../../utils/errors.ts';
import { formatCount, formatTruncatedList } from '../../../shared/format.ts';
import type { CategoryResponse } from '../../steps/analysis/behaviour.ts';

export function buildHumanResponses(
  { usable, test, categories }: Record<'usable' | 'test', StoredImage[]> & { categories: string[] },
  getResponses: (image: StoredImage) => ImageResponse[],
  responseBlock: string | null,
): { decisions: CategoryResponse[]; notes: string[] } {
  const testIndexByImage = new Map(test.map((image, index) => [image, index]));
  const trials = usable
    .flatMap((image) => {
      const stimulus = {
        path: image.path,
        image: testIndexByImage.get(image) ?? -1,
        label: categories.indexOf(image.category ?? ''),
      };
      return getResponses(image).map(({ participant, response, responseMs, block }) => ({
        ...stimulus,
        participant,
        response,
        responseMs,
        block,
      }));
    })
    .sort((a, b) => compareCodePoints(a.participant, b.participant));
  if (trials.length === 0 && responseBlock !== null)
    throw new UserError(`No response to these images is in a block "${responseBlock}".`);
  const { answers: responseCodes, unknown, unnamed } = encodeResponses(trials, categories);
  if (unnamed.length > 0) {
    const cause = `nobody ever answered ${formatTruncatedList(unnamed)}, while ${formatTruncatedList(unknown)} name no category`;
    return {
      decisions: [],
      notes: [`Human accuracy is not reported: ${cause}. Give responses and categories the same names.`],
    };
  }
  const unmatchedCount = responseCodes.filter((code) => code === OTHER_RESPONSE_CODE).length;
  const blocks = uniq(trials.flatMap(({ block }) => block ?? []));
  return {
    decisions: trials.map((trial, index) => ({ ...trial, answer: responseCodes[index] })),
    notes: [
      unmatchedCount > 0 &&
        `${formatCount(unmatchedCount, 'response')} named no category, which counts as incorrect: ${formatTruncatedList(unknown)}.`,
      blocks.length > 1 && `Human accuracy pools the blocks ${formatTruncatedList(blocks)}.`,
    ].filter((note) => note !== false),
  };
}
