import { chmodSync } from 'node:fs';
import { delimiter } from 'node:path';
import { expect } from '@playwright/test';
import { importSmallStudy } from '../helpers/small-study.ts';
import { test } from '../helpers/window.ts';

test('with an NVIDIA driver but no CUDA support, Device offers to install it', async ({ lab, open }) => {
  await importSmallStudy(lab);
  chmodSync(lab.write('bin/nvidia-smi', '#!/bin/sh\necho "GPU 0: Example (UUID: GPU-0)"\n'), 0o755);
  lab.env.PATH = lab.path('bin') + delimiter + process.env.PATH;
  const { page, button, pick, select, captureAndCheckAccessibility } = await open({
    project: lab.path('p.likeness'),
    panel: 'Training',
  });

  await button('Device: CPU').click();
  await expect(page.getByRole('region', { name: 'GPU (CUDA)' })).toContainText('CUDA support is not installed');
  await expect(button('Install CUDA support')).toBeVisible();
  await captureAndCheckAccessibility('devices-without-cuda');
  await pick('From a folder…', lab.path('bin'));
  await expect(page.getByText(/jax_cuda13_pjrt.*is missing/)).toBeVisible();
  await page.getByRole('dialog').getByRole('button', { name: 'Test again' }).press('Escape');

  await button('More settings').click();
  await expect(page.getByRole('combobox', { name: 'Precision' })).toHaveCount(0);
  await select('Device', 'GPU (CUDA)');
  await select('Precision', 'bfloat16');
  await expect(button(/^Run study|^Download/)).toBeDisabled();
  await captureAndCheckAccessibility('precision');
  await select('Device', 'CPU');
  await expect(page.getByText('The precision "bfloat16" needs the device "cuda"')).toBeVisible();
});
