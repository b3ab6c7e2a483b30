// What the outline grammars share. Each reads a file as a flat run of tokens and
// balanced brackets, and gives structure only to definitions, calls and imports.

/** One or more of a rule, with a separator. @type {(rule: RuleOrLiteral, separator: RuleOrLiteral) => Rule} */
const list = (rule, separator) => seq(rule, repeat(seq(separator, rule)));

/** A token that ignores case. @type {(word: string) => RegExp} */
const anyCase = word => new RegExp([...word].map(c => `[${c}${c.toUpperCase()}]`).join(''));

module.exports = { list, anyCase };
