import { encodeMap, quantizeMap } from '../../../shared/map-encoding.ts';
import { scaleToUnit } from '../../geometry/grid.ts';
import { getGridSize, type SizedMap } from '../../geometry/fit.ts';
import { resizeBilinear } from '../../geometry/resize.ts';
import type { Project } from '../../project/project.ts';
import { UserError } from '../../utils/errors.ts';
import type { Session } from '../session.ts';
import { loadStudyInspection } from '../studies/inspector.ts';
import { loadSelectedGazeMap } from './gaze-selection.ts';
import type { PreviewRequest, RenderedPreview } from './preview-request.ts';

const BINARY_TYPE = 'application/octet-stream';

function loadSaliencyMap(
  project: Project,
  request: Extract<PreviewRequest, { kind: 'saliency-map' }>,
): SizedMap | null {
  const inspection = loadStudyInspection(project, request.study);
  const imageIndex = inspection.getImageIndex(request.image);
  const map = inspection.getMap(request, { image: imageIndex, run: request.run });
  const { width, height } = request.enlarge ? getGridSize(inspection.getRegionSize(imageIndex), 'whole') : map;
  const values = scaleToUnit(resizeBilinear(map, { width, height }));
  return values && { values, width, height };
}

function renderMap(map: SizedMap | null): RenderedPreview {
  return { type: BINARY_TYPE, bytes: encodeMap(quantizeMap(map)) };
}

function loadTestedImage(
  project: Project,
  { study, image, condition }: Extract<PreviewRequest, { kind: 'tested' }>,
): Uint8Array {
  const inspection = loadStudyInspection(project, study);
  const jpeg = inspection.getImage?.(condition, inspection.getImageIndex(image));
  if (!jpeg) throw new UserError(`The study "${study}" has no image "${image}" at condition index ${condition}.`);
  return jpeg;
}

async function renderByKind(project: Project, request: PreviewRequest): Promise<RenderedPreview> {
  if (request.kind === 'gaze-map') return renderMap(loadSelectedGazeMap(project, request));
  if (request.kind === 'saliency-map') return renderMap(loadSaliencyMap(project, request));
  if (request.kind === 'tested') return { type: 'image/jpeg', bytes: loadTestedImage(project, request) };
  // These modules are imported lazily, because sharp is slow to load and the command line never requests a preview.
  if (request.kind === 'noise')
    return {
      type: 'image/png',
      bytes: await (await import('../../manipulations/render-stimuli.ts')).renderNoiseMask(request),
    };
  return (await import('./stimulus-images.ts')).renderStimulusImage(project, request);
}

/** Returns an image file, or a map as `encodeMap` encodes it. The content is empty if the project has been closed. */
export async function renderPreview(
  session: Session,
  request: PreviewRequest,
): Promise<{ type: string; base64: string }> {
  const { project } = session;
  try {
    const { type, bytes } = await renderByKind(session.openProject, request);
    return { type, base64: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString('base64') };
  } catch (error) {
    // The window may still send requests while its project is being closed.
    if (!project?.database.open) return { type: BINARY_TYPE, base64: '' };
    throw error;
  }
}
