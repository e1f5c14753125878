import type { MulliganProps } from "./props.ts";

const RANGES = {
  workerConcurrency: [2, 1000],
  workerMemoryMb: [256, 10_240],
  webhookRateLimit: [1, 1_000_000],
} as const;

/** Refuses at synth what would otherwise fail at deploy, or never. */
export function checkProps(props: MulliganProps): void {
  for (const [name, [least, most]] of Object.entries(RANGES)) {
    const value = props[name as keyof typeof RANGES];
    if (value !== undefined && !(Number.isInteger(value) && value >= least && value <= most)) {
      throw new Error(`Mulligan's ${name} must be a whole number from ${least} to ${most}, not ${value}.`);
    }
  }
  if (props.retention && props.retention.toDays({ integral: false }) < 1) {
    throw new Error(`Mulligan's retention must be a day or more, not ${props.retention.toHumanString()}.`);
  }
  if (props.vpcSubnets && !props.vpc) throw new Error("Mulligan's vpcSubnets needs vpc.");
}
