/**
 * Returns one EyeLink trial at 500 Hz with each of `fixations` in turn. A `message` precedes its fixation's first
 * sample.
 */
export function buildAscTrial(
  trialNumber: number,
  fixations: { position: [number, number] | null; ms: number; message?: string }[],
) {
  let timeMs = 10_000 * trialNumber;
  const lines = [
    `MSG\t${timeMs - 5} TRIALID ${trialNumber}`,
    `START\t${timeMs} \tLEFT\tSAMPLES\tEVENTS`,
    'SAMPLES\tGAZE\tLEFT\tRATE\t 500.00\tTRACKING\tCR\tFILTER\t2',
  ];
  for (const { position, ms: durationMs, message } of fixations) {
    if (message) lines.push(`MSG\t${timeMs} ${message}`);
    for (const endMs = timeMs + durationMs; timeMs < endMs; timeMs += 2)
      lines.push(
        position
          ? `${timeMs}\t${position[0].toFixed(1)}\t${position[1].toFixed(1)}\t900.0\t...`
          : `${timeMs}\t   .\t   .\t    0.0\t...`,
      );
    if (position)
      lines.push(
        `EFIX L   ${timeMs - durationMs}\t${timeMs - 2}\t${durationMs}\t${position[0].toFixed(1)}\t${position[1].toFixed(1)}\t900`,
      );
  }
  return `${[...lines, `END\t${timeMs} \tSAMPLES\tEVENTS`, `MSG\t${timeMs + 3} TRIAL_RESULT 0`].join('\n')}\n`;
}

export const ASC_HEADER = '** CONVERTED FROM test.edf\nMSG\t10 DISPLAY_COORDS 0 0 1919 1079\n';
