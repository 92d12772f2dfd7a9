import { xlaCpuPluginPath } from '../../scripts/setup/xla.ts';

/** The environment in which the device "cuda" runs on XLA's CPU plugin, which set-up installs. */
export const XLA_ON_CPU = { LIKENESS_XLA_PLUGIN: xlaCpuPluginPath };
