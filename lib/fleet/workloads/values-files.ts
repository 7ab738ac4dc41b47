/** Finds the values files of a chart that are named after an environment. */
import { posix } from 'node:path';
import { isYaml, textOf } from '../../scheduler/model/read/snapshot.js';
import { foldersUp, isInside } from '../proposals/objects.js';
import { holdsObject, holdsVariants, isHelper, isInAny, type Layout } from './layout.js';
import { EnvironmentNames, wordsOf } from './name-words.js';

/** Helm's own folders, and `ci`, whose values are for chart-testing. */
const NO_VALUES = /^(charts|ci|crds|files|templates|tests)\//;
const FOR_ALL = /^(values[-_.])?(base|common|global|shared)([-_.]values)?$/;

export class ValuesFiles {
  /** The files that are named after any environment, ours or not. */
  readonly named: readonly string[];
  readonly #all: readonly string[];
  readonly #names: EnvironmentNames;

  constructor(
    private readonly layout: Layout,
    private readonly chart: string,
  ) {
    const { name } = layout.chartFields(chart);
    const neutral = [layout.repositoryName, posix.basename(chart), String(name)];
    this.#names = new EnvironmentNames(layout.names.ours, neutral);
    // A file that .sourceignore hides counts too, or its environment would quietly get the defaults.
    this.#all = [...layout.snapshot.files]
      .filter(([file]) => isYaml(file) && this.#belongs(file))
      .filter(([, entry]) => !holdsObject(textOf(entry) ?? ''))
      .map(([file]) => file)
      .sort();
    this.named = this.#all.filter((file) => this.isForOne(file));
  }

  /** The one file of an environment, or else the files that may be its own. */
  of(environment: string): { readonly own?: string; readonly possible: readonly string[] } {
    const fitting = (fit: string): string[] =>
      this.named.filter((file) => this.#names.fit(this.#nameOf(file), environment) === fit);
    const exact = fitting('exact');
    if (exact.length === 1) return { own: exact[0], possible: [] };
    const others = this.#names.ours.filter((one) => one !== environment);
    const isAnothers = (file: string): boolean =>
      others.some((one) => this.#names.fit(this.#nameOf(file), one) === 'exact');
    return { possible: [...exact, ...fitting('partial').filter((file) => !isAnothers(file))] };
  }

  /** Files such as `values/common.yaml`, which lie beside the environments' own and come before them. */
  get shared(): string[] {
    const folders = this.named.map((file) => posix.dirname(file));
    return this.#all.filter(
      (file) => FOR_ALL.test(posix.parse(file).name) && folders.includes(posix.dirname(file)),
    );
  }

  /** Whether a file may be named after an environment, ours or not. */
  isForOne(file: string): boolean {
    return this.#names.mentionsOne(this.#nameOf(file));
  }

  /** Our environments and the usual three that a file is named after. */
  environmentsOf(file: string): string[] {
    return this.#names.namedBy(this.#nameOf(file));
  }

  /** The part of a file's path that the chart's own path does not have. */
  #nameOf(file: string): string {
    return posix.relative(`/${meetingPoint(file, this.chart)}`, `/${file}`);
  }

  #belongs(file: string): boolean {
    const name = this.#nameOf(file);
    const saysValues = wordsOf(name).includes('values');
    if (isInside(file, this.chart)) {
      // At the repository's root, a chart has neighbours such as docker-compose.prod.yaml.
      const isBare = this.chart !== '.' || this.#names.namedBy(name, 'exact').length > 0;
      return !NO_VALUES.test(name) && (saysValues || (isBare && !isHelper(name)));
    }
    const { charts } = this.layout;
    if (isInAny(file, charts) || (isHelper(name) && !foldersUp(name).some(holdsVariants)))
      return false;
    const isNearby = foldersUp(name).some(holdsVariants) && meetingPoint(file, this.chart) !== '.';
    const mentioned = charts.filter((one) =>
      `-${wordsOf(file).join('-')}-`.includes(`-${wordsOf(posix.basename(one)).join('-')}-`),
    );
    const rivals = mentioned.length > 0 ? mentioned : charts;
    const closeness = (chart: string): number => foldersUp(meetingPoint(file, chart)).length;
    return (
      (saysValues || isNearby) &&
      rivals.includes(this.chart) &&
      rivals.every((one) => one === this.chart || closeness(one) < closeness(this.chart))
    );
  }
}

/** The innermost folder that holds both. */
function meetingPoint(file: string, folder: string): string {
  return foldersUp(folder).find((one) => isInside(file, one)) ?? '.';
}
