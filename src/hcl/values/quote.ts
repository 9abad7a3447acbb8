const ESCAPES = new Map(
  Object.entries({
    '\x07': 'a',
    '\b': 'b',
    '\f': 'f',
    '\n': 'n',
    '\r': 'r',
    '\t': 't',
    '\v': 'v',
    '"': '"',
    '\\': '\\',
  }),
);

const LONGEST_IN_A_MESSAGE = 200;

/** For a message. A long text is left out, and never cut: the start of a secret would not be found and hidden. */
export function quote(text: string): string {
  return text.length <= LONGEST_IN_A_MESSAGE ? quoteWhole(text) : `"..." (${text.length} characters)`;
}

/** Quotes text as Go's `%q` does, which leaves nothing invisible. */
export function quoteWhole(text: string): string {
  return `"${text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => `\\${escape(character)}`)}"`;
}

function escape(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [letter, digits] = code < 0x80 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  return ESCAPES.get(character) ?? letter + code.toString(16).padStart(digits, '0');
}
