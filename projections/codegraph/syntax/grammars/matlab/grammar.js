const { list } = require('../common');

module.exports = grammar({
  name: 'matlab',
  extras: $ => [/[ \t\r\f]/, $._continuation, $.comment],
  word: $ => $.identifier,
  // Only the end of the file shows whether its functions close with "end".
  conflicts: $ => [[$.function, $.open_function]],
  rules: {
    file: $ => seq(repeat(choice($._statement, $.function, $.class)), repeat($.open_function)),
    _statement: $ => choice($._term, $.assignment, $.import, $.block, '\n', ';', ','),
    block: $ => seq(choice('if', 'for', 'parfor', 'while', 'switch', 'try', 'spmd', $._arguments), repeat($._statement), 'end'),
    _arguments: $ => /arguments[ \t]*(\((Repeating|Output|Input)[^)\n]*\))?[ \t]*\n/,

    function: $ => seq('function', $._header, repeat(choice($._statement, $.function)), 'end'),
    open_function: $ => seq('function', $._header, repeat($._statement)),
    _header: $ => prec.right(5, seq(optional(seq(choice($.identifier, $.matrix), '=')), field('name', choice($._name, 'end')), optional($.parameters))),
    parameters: $ => prec(5, seq('(', repeat(choice($.identifier, ',', '~')), ')')),

    class: $ => seq(
      'classdef', optional($.parentheses), field('name', $.identifier), optional(seq('<', list(field('parent', $._name), '&'))), '\n',
      repeat(choice($.section, '\n', ';')), 'end'),
    section: $ => seq(field('kind', $.identifier), repeat(choice($._statement, $.function)), 'end'),

    import: $ => seq('import', field('path', alias(/[\w.*]+/, $.string))),
    assignment: $ => prec(1, seq(field('name', $.identifier), '=')),
    _term: $ => choice($.call, $._name, $.string, $.parentheses, $.matrix, $._operator),
    _name: $ => choice($.identifier, $.member),
    member: $ => prec(6, seq($._name, token.immediate('.'), $.identifier)),
    call: $ => prec(2, seq(field('function', $._name), $.parentheses)),
    // Within brackets, "end" is an index and "function" is only a word.
    parentheses: $ => seq(choice('(', token.immediate('.(')), repeat($._inner), /\)'*/),
    matrix: $ => choice(seq('[', repeat($._inner), /\]'*/), seq('{', repeat($._inner), /\}'*/)),
    _inner: $ => choice($._term, '\n', ';', ','),

    _operator: $ => choice(/[-+*\/\\^<>&|:@?!~.]|[<>=~]=|\.[*\/\\^']|\d+(\.\d*)?\w*/, '=', $._transposed),
    // A quote that touches a value transposes it, and starts no string.
    _transposed: $ => /[\w]+'+/,
    identifier: $ => /[a-zA-Z]\w*/,
    string: $ => /'([^'\n]|'')*'|"([^"\n]|"")*"/,
    // As bare white space, it would end every other token at its first dot.
    _continuation: $ => /\.\.\..*\n/,
    comment: $ => /%.*|%\{[ \t]*\n([^%]|%[^}])*%\}/,
  },
});
