import { LIMITS } from '../../utils/limits.ts';
import { isJsonRecord } from '../../io/tables/json-records.ts';
import { readJson } from '../../io/text.ts';
import type { AnnotatedImage } from './annotations.ts';
import { parseCoco } from './coco.ts';
import { parseLabelMe } from './labelme.ts';

/** Returns the annotated images of a LabelMe or COCO file, or null for any other JSON. */
export async function readAnnotations(file: string): Promise<AnnotatedImage[] | null> {
  const document = await readJson(file, LIMITS.textTableBytes);
  if (!isJsonRecord(document)) return null;
  if ('shapes' in document) return [parseLabelMe(file, document)];
  return 'annotations' in document && 'categories' in document ? parseCoco(file, document) : null;
}
