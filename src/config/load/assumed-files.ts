import path from 'node:path';
import type { Body } from '../../hcl/syntax/ast.ts';
import { ancestorsOf, isWithin } from '../../support/fs/paths.ts';
import { remember } from '../../support/memo.ts';
import type { SourceFile } from '../../support/source.ts';

/** A copy of `original`, or a generated file with this `text`. */
type Content = { readonly original: string } | { readonly text: string };

/** Files that evaluation sees although they are not written, such as those of a stack that is only in memory. */
export class AssumedFiles {
  readonly #contents = new Map<string, Content & { readonly path: string }>();
  readonly #edits = new Map<string, (body: Body) => Body>();
  readonly #removed = new Set<string>();
  /** The names in each folder above such a file. */
  readonly #names = new Map<string, Set<string>>();

  add(file: string, content: Content): void {
    this.#contents.set(file, { ...content, path: file });
    for (const each of ancestorsOf(file).slice(0, -1))
      remember(this.#names, path.dirname(each), () => new Set()).add(path.basename(each));
  }

  /** Edits a copy's syntax tree as generation would. An editor may change its original at any time. */
  edit(file: string, edit: (body: Body) => Body): void {
    const edited = new WeakMap<Body, Body>();
    this.#edits.set(file, (body) => remember(edited, body, () => edit(body)));
  }

  /** Overlooks a generated file that is still on disk. */
  remove(file: string): void {
    this.#removed.add(file);
  }

  forgetBelow(folder: string): void {
    for (const assumed of [this.#contents, this.#edits, this.#removed, this.#names])
      for (const target of assumed.keys()) if (isWithin(folder, target)) assumed.delete(target);
  }

  isRemoved(file: string): boolean {
    return this.#removed.has(file);
  }

  kindOf(target: string): 'file' | 'folder' | undefined {
    if (this.#contents.has(target)) return 'file';
    return this.#names.has(target) ? 'folder' : undefined;
  }

  originalOf(file: string): string | undefined {
    const content = this.#contents.get(file);
    return content && 'original' in content ? content.original : undefined;
  }

  textOf(file: string): string | undefined {
    return this.sourceOf(file)?.text;
  }

  /** Always the same object, under which its syntax tree and its lines are remembered. */
  sourceOf(file: string): SourceFile | undefined {
    const content = this.#contents.get(file);
    return content && 'text' in content ? content : undefined;
  }

  edited(file: string, body: Body): Body {
    return this.#edits.get(file)?.(body) ?? body;
  }

  namesIn(folder: string): Iterable<string> {
    return this.#names.get(folder) ?? [];
  }

  /** The file with this path, or those below it. */
  filesAt(target: string): string[] {
    if (this.#contents.has(target)) return [target];
    return [...this.namesIn(target)].flatMap((name) => this.filesAt(path.join(target, name)));
  }
}
