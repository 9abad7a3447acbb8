/** A pattern that matches just this text, with or without the `u` flag. */
export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
