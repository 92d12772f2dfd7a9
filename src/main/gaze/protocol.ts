/** `benchmark` is the protocol of the MIT/Tuebingen saliency benchmark. */
export const PROTOCOLS = ['benchmark'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

/** The part of a step's parameters that selects the protocol. It is absent by default, so saved step keys are unchanged. */
export interface ProtocolParameter {
  protocol?: Protocol;
}
