// Networks whose weights are set by hand to detect red, and images with one red square near a corner.
import sharp from 'sharp';
import { expect } from 'vitest';
import { getImageScaling } from '../../src/main/networks/input-layout.ts';
import { inferModelInfo } from '../../src/main/networks/model-info.ts';
import { Network } from '../../src/main/networks/network.ts';
import { argmax } from '../../src/main/statistics/descriptive.ts';
import { listGroupImages } from '../../src/main/steps/images/group-pixels.ts';
import loadPixels from '../../src/main/steps/images/pixels.ts';
import { getSavedMapSize } from '../../src/main/steps/saliency/saved-map-size.ts';
import { explainPixels } from '../../src/main/steps/saliency/saved-maps.ts';
import { getElementCount } from '../../src/main/utils/arrays.ts';
import { CORNER_IMAGES } from './corner-gaze.ts';

/** Channel 0 carries the redness through every layer to the logit of class 0. All other weights are zero. */
function createRedDetector(network) {
  const modelInfo = inferModelInfo(network, 2);
  const redChannel = modelInfo.input.order === 'BGR' ? 2 : 0;
  const getParameter = (name: string, shape: number[]) => {
    const values = new Float32Array(getElementCount(shape));
    if (/running_var$/.test(name) || (shape.length === 1 && /weight$/.test(name))) return values.fill(1);
    // Two constant channels keep the scale of a transformer's layer norms independent of the redness.
    if (name === 'encoder.pos_embedding') return values.map((_, index) => [0, 100, -100][index % shape[2]] ?? 0);
    if (!/weight$/.test(name)) return values;
    if (shape.length === 4) {
      const area = shape[2] * shape[3];
      if (shape[1] !== 3) return values.fill(1 / area, 0, area);
      return values.fill(1 / area, redChannel * area, (redChannel + 1) * area).fill(-1 / area, area, 2 * area);
    }
    // Only the last encoder block is active. Its attention is uniform, and the last third of its projection is the value.
    if (name.startsWith('encoder.') && !name.includes('layer_11.self_attention')) return values;
    if (name.endsWith('in_proj_weight')) values[2 * shape[1] ** 2] = 1;
    // AlexNet's first dense layer sums the 6 x 6 cells of channel 0.
    else values.fill(1, 0, name === 'fc6.weight' ? 36 : 1);
    return values;
  };
  return Network.create({ modelInfo, parameters: getParameter });
}

async function drawRedSquare({ width, height }, isRight: boolean, isBottom: boolean) {
  const length = 0.2 * Math.min(width, height);
  const left = isRight ? width - length - 5 : 5;
  const top = isBottom ? height - length - 5 : 5;
  const square = { create: { width: length, height: length, channels: 3, background: 'red' } } as const;
  const file = await sharp({ create: { width, height, channels: 3, background: '#647878' } })
    .composite([{ input: square, left, top }])
    .png({ compressionLevel: 1 })
    .toBuffer();
  return { file, width, height, length, x: left + length / 2, y: top + length / 2 };
}

/**
 * Explains 3:1, 1:2 and square images in one interleaved group, as a study does. Each map must have the planned size,
 * and its peak must lie within one cell of the square's centre, or else inside the square.
 */
export async function expectPlantedFeatureIsFound(
  networkName,
  { method = 'grad-cam', layer = null, cornerCount = 4 } = {},
) {
  const corners = [
    [true, false],
    [false, true],
    [false, false],
    [true, true],
  ].slice(0, cornerCount);
  const images = await Promise.all(
    corners.flatMap(([isRight, isBottom]) => CORNER_IMAGES.map((size) => drawRedSquare(size, isRight, isBottom))),
  );
  const settings = { network: networkName, fit: 'whole', method, layer } as const;
  const pixels = await loadPixels(getImageScaling(settings), { files: images.map(({ file }) => file) });
  const network = createRedDetector(networkName);
  const request = { method, score: 'logit', layers: [layer], targets: images.map(() => 0) } as const;
  const explained = await explainPixels(network, listGroupImages(pixels), request);
  network.dispose();
  for (const [index, image] of images.entries()) {
    const [{ values, width, height }] = explained[index].maps;
    const label = `${image.width} x ${image.height}, square at ${image.x}, ${image.y}`;
    expect({ width, height }, label).toEqual(getSavedMapSize(image, settings));
    const peakIndex = argmax(values);
    expect(values[peakIndex], label).toBe(1);
    const cellWidth = image.width / width;
    const cellHeight = image.height / height;
    const xError = Math.abs(((peakIndex % width) + 0.5) * cellWidth - image.x);
    const yError = Math.abs((Math.floor(peakIndex / width) + 0.5) * cellHeight - image.y);
    expect(xError, label).toBeLessThanOrEqual(Math.max(cellWidth, image.length / 2));
    expect(yError, label).toBeLessThanOrEqual(Math.max(cellHeight, image.length / 2));
  }
}
