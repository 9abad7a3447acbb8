let segmenter: Intl.Segmenter | undefined;

/** Unicode 15.1 joined Indic conjuncts into one cluster. Terragrunt follows 15.0, where they are apart. */
const WITHIN_CONJUNCT = /(?<=[\p{M}\u200d])(?=[\u0900-\u0d7f])(?=\p{Lo})/u;

/** All but common characters that never join each other: Latin, Greek, Cyrillic, symbols, Hangul, kana and Han. */
export const MAY_JOIN =
  /\r|[^\0-\u02ff\u0370-\u0482\u2010-\u2027\u2100-\u2bff\uac00-\ud7a3\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff]/;

/** The segmenter takes time in proportion to the whole text for each segment, so it gets a piece at a time. */
const PIECE = 256;

/** `spend` is told the cost of each piece. */
export function* clusters(text: string, spend?: (steps: number) => void): Generator<string> {
  segmenter ??= new Intl.Segmenter('en');
  for (let start = 0, width = PIECE; start < text.length;) {
    const end = start + width + ((text.codePointAt(start + width - 1) ?? 0) > 0xffff ? 1 : 0);
    const piece = text.slice(start, end);
    const mayJoin = MAY_JOIN.test(piece);
    spend?.(piece.length * (mayJoin ? 2 : 0.25));
    const found = mayJoin ? Array.from(segmenter.segment(piece), ({ segment }) => segment) : piece.split('');
    // The last one may go on in the next piece.
    const taken = piece.length - (end < text.length ? (found.pop()?.length ?? 0) : 0);
    for (const cluster of found) {
      if (cluster.length === 1) yield cluster;
      else yield* cluster.split(WITHIN_CONJUNCT);
    }
    start += taken;
    width = taken === 0 ? width * 2 : PIECE;
  }
}
