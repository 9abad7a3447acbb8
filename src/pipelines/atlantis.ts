import path from 'node:path';
import picomatch from 'picomatch';
import type { Graph } from '../graph/graph.ts';
import { pathLengths, reachableFrom, targetsOf } from '../graph/order.ts';
import type { ConfigReads } from '../graph/reads.ts';
import { Diagnostic } from '../support/diagnostic.ts';
import type { Keywords } from '../support/fs/checked-yaml.ts';
import { realPath } from '../support/fs/files.ts';
import { isWithin, relativePath } from '../support/fs/paths.ts';
import { remember } from '../support/memo.ts';
import { checksFirst, header, type CiSetup, LongList, yaml } from './pipeline.ts';

const WORKFLOW = {
  plan: { steps: [{ run: 'terrafold plan -input=false -no-color -out="$PLANFILE"' }] },
  // Only where the server checks policies: a unit whose mocks are not allowed for show would fail its plan.
  policy_check: { steps: [{ run: 'terrafold show -json "$PLANFILE" > "$SHOWFILE"' }, 'policy_check'] },
  apply: { steps: [{ run: 'terrafold apply -input=false -no-color "$PLANFILE"' }] },
};

/** Atlantis keeps each release as terraform1.9.8 or tofu1.9.1, unless the program of the plain name is that release. */
const NAMED_ENGINE = {
  env: {
    name: 'TERRAFOLD_ENGINE',
    command: [
      'name="${ATLANTIS_TERRAFORM_DISTRIBUTION:-terraform}"',
      'name="${name#open}"',
      'release="$name$ATLANTIS_TERRAFORM_VERSION"',
      'if ! command -v "$release" > /dev/null && "$name" -version 2> /dev/null | grep -q " v$ATLANTIS_TERRAFORM_VERSION$"',
      'then echo "$name"',
      'else echo "$release"',
      'fi',
    ].join('\n'),
  },
};

function workflowOf(setup: CiSetup): Keywords {
  if (setup.format === 1) return WORKFLOW;
  // One unit is enough: its dependents watch its files, so each of them is checked as its own project.
  const check = {
    run: `terrafold check --filter . --no-color${setup.settings.check === 'strict' ? ' --strict' : ''}`,
  };
  const first = (name: string): Keywords[] => (name === 'plan' && checksFirst(setup) ? [check] : []);
  return Object.fromEntries(
    Object.entries(WORKFLOW).map(([name, { steps }]) => [
      name,
      { steps: [NAMED_ENGINE, ...first(name), ...steps] },
    ]),
  );
}

/** A file, or with `glob` what matches below a folder. */
interface Watch {
  readonly place: string;
  readonly glob?: string;
}

/** `reads` has an entry for each unit of the graph, since a project also watches what its dependencies do. */
export function renderAtlantis(
  setup: CiSetup,
  graph: Graph,
  units: readonly string[],
  reads: ReadonlyMap<string, ConfigReads>,
): string {
  const { root, project } = setup.settings.atlantis ?? {};
  const chosen = new Set(units);
  const groups = pathLengths(graph, chosen);
  const watches = new Map([...reads].map(([unit, read]) => [unit, watchesOf(setup.root, unit, read)]));
  const patternOf = patternWriter();
  const dirOf = (unit: string): string => projectDir(setup.root, unit);

  const projects = units.toSorted().map((unit) => {
    const patterns = new Set<string>();
    for (const source of reachableFrom(graph, [unit]))
      for (const watch of watches.get(source) ?? []) patterns.add(patternOf(unit, watch));
    const needed = targetsOf(graph, unit).filter((other) => chosen.has(other));
    return {
      name: projectName(dirOf(unit)),
      dir: dirOf(unit),
      workflow: 'terrafold',
      execution_order_group: groups.get(unit),
      depends_on: needed.length > 0 ? needed.map(dirOf).map(projectName).sort() : undefined,
      autoplan: { enabled: true, when_modified: new LongList([...patterns].sort()) },
      ...project,
    };
  });
  return `${header('atlantis', setup)}\n${yaml({
    version: 3,
    abort_on_execution_order_fail: true,
    workflows: project?.workflow ? undefined : { terrafold: workflowOf(setup) },
    ...root,
    projects,
  })}`;
}

/** Gives a watch as a unit writes it. Units in one folder write alike what lies outside them, and share the work. */
function patternWriter(): (unit: string, watch: Watch) => string {
  const folders = new Map<string, Map<Watch, string>>();
  const units = new Map<string, Map<Watch, string>>();
  return (unit, watch) => {
    const write = (): string => path.posix.join(literal(relativePath(unit, watch.place)), watch.glob ?? '');
    if (watch.place.startsWith(unit)) return write();
    const shared = remember(units, unit, () =>
      remember(folders, path.dirname(unit), () => new Map<Watch, string>()),
    );
    return remember(shared, watch, write);
  };
}

function watchesOf(
  root: string,
  unit: string,
  { files, globs, modules, whyIncomplete }: ConfigReads,
): Watch[] {
  if (whyIncomplete) return [{ place: root, glob: '**' }];
  const listed = globs.map(({ folder, pattern, matches }): Watch => {
    // In mark_glob_as_read(), ** also crosses folders in the middle of a name.
    if (matches && pattern.includes('**')) return { place: folder, glob: '**' };
    const { base, glob } = picomatch.scan(pattern, { unescape: true });
    // Atlantis has no {a,b}, so such a pattern watches its whole folder.
    return { place: path.resolve(folder, base), glob: glob.includes('{') ? '**' : glob };
  });
  const realRoot = realPath(root);
  const read = [
    ...files.map((place) => ({ place })),
    ...modules.map((place) => ({ place, glob: '**' })),
    ...listed,
  ]
    // Git names a link or the file behind it, whichever changed.
    .flatMap((watch) => [
      watch,
      { ...watch, place: path.join(root, path.relative(realRoot, realPath(watch.place))) },
    ])
    .filter(({ place }) => !isWithin(unit, place));
  return [{ place: unit, glob: '**' }, ...read].filter(({ place }) => isWithin(root, place));
}

/** In the syntax of .dockerignore, where a leading ! excludes. */
const literal = (file: string): string => file.replace(/[*?[\]\\]|^!/g, '\\$&');

/** Atlantis allows only what needs no escape in a URL. Each other character becomes its code, so names stay distinct. */
const projectName = (dir: string): string =>
  dir.replace(/[^\w./-]/gu, (character) => `~${character.codePointAt(0)?.toString(16)}~`);

function projectDir(root: string, unit: string): string {
  const dir = relativePath(root, unit);
  if (!/[*?[]|\.\./.test(dir)) return dir;
  throw new Diagnostic({
    summary: `Atlantis cannot have a project in ${dir}`,
    detail: 'It reads *, ? and [ in a folder as a pattern, and refuses two dots in a row.',
    fix: 'Rename the folder, or leave it out with filters in .terrafold-ci.yml.',
  });
}
