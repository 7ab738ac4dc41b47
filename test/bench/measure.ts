import { type Lab, startLab } from '../lab/lab.js';

export interface Row {
  work: string;
  measured: string;
  against: string;
  result: string;
  target: string;
  met: boolean;
}

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((first, second) => first - second);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

/** The median of each measurement. They take turns, so that a drift of the machine hits all alike. */
export async function paired(
  rounds: number,
  ...measurements: (() => Promise<number>)[]
): Promise<number[]> {
  const samples = measurements.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measure] of measurements.entries()) samples[index]!.push(await measure());
  }
  return samples.map(median);
}

export async function inLab<T>(work: (lab: Lab) => Promise<T>): Promise<T> {
  const lab = await startLab();
  try {
    return await work(lab);
  } finally {
    await lab.stop();
  }
}

export const figure = (value: number) =>
  String(Number.isInteger(value) ? value : Number(value.toPrecision(3)));

export function ratio(
  work: string,
  [ours, theirs]: number[],
  against: string,
  limit: number,
  unit = 's',
): Row {
  return {
    work,
    measured: `${figure(ours!)} ${unit}`,
    against: `${against}: ${figure(theirs!)} ${unit}`,
    result: `${(ours! / theirs!).toFixed(2)}x`,
    target: `${limit}x`,
    met: ours! / theirs! <= limit,
  };
}

export function bound(work: string, value: number, limit: number, unit = ''): Row {
  const shown = (amount: number) => `${figure(amount)} ${unit}`.trim();
  return {
    work,
    measured: shown(value),
    against: '',
    result: '',
    target: shown(limit),
    met: value <= limit,
  };
}
