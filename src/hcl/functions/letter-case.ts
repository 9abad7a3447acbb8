import { spend } from '../eval/steps.ts';

/** Terragrunt maps each code point to one code point, whatever its neighbours: `ß` stays, where JavaScript gives `SS`. */

const single = (text: string): boolean => [...text].length === 1;

function upperLetter(letter: string): string {
  spend(1);
  const upper = letter.toUpperCase();
  if (single(upper)) return upper;
  // A Greek vowel keeps its iota subscript.
  const [base = '', ...accents] = letter.normalize('NFD');
  const composed = (base.toUpperCase() + accents.join('')).normalize();
  return accents.includes('\u0345') && single(composed) ? composed : letter;
}

function titleLetter(letter: string): string {
  spend(4);
  if (/\p{Script=Georgian}/u.test(letter)) return letter;
  return [...'ǅǈǋǲ'].find((digraph) => digraph.toLowerCase() === letter.toLowerCase()) ?? upperLetter(letter);
}

export const upperCase = (text: string): string =>
  text.replace(/.{1,256}/gsu, (run) => {
    const upper = run.toUpperCase();
    return upper.length === run.length ? upper : Array.from(run, upperLetter).join('');
  });

export const lowerCase = (text: string): string =>
  text.replaceAll('Σ', 'σ').replaceAll('İ', 'i').toLowerCase();

/** A word starts after white space, or after ASCII other than a letter, a digit or `_`. */
export const titleCase = (text: string): string =>
  text.replace(/(?<=^|\p{White_Space}|(?=\p{ASCII})\W)\p{L}/gu, titleLetter);
