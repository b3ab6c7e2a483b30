const { list } = require('../common');

module.exports = grammar({
  name: 'r',
  extras: $ => [/[ \t\r\f]/, $.comment],
  word: $ => $.identifier,
  rules: {
    file: $ => repeat($._item),
    _item: $ => choice($._term, '\n', ',', ';'),
    _term: $ => choice($.assignment, $.lambda, $.call, $._name, $.string, $._brackets, $._operator),
    _name: $ => choice($.identifier, $.member),
    _brackets: $ => choice($.parentheses, $.block, seq('[', repeat($._item), ']')),
    parentheses: $ => seq('(', repeat($._item), ')'),
    block: $ => seq('{', repeat($._item), '}'),

    member: $ => prec(3, seq($._name, choice('$', '::', ':::'), $.identifier)),
    call: $ => prec(2, seq(field('function', $._name), $.parentheses)),
    assignment: $ => prec.right(1, seq(
      field('name', choice($._name, $.string)), field('operator', choice('<-', '<<-', '=')), repeat('\n'), optional(field('value', $._term)))),
    lambda: $ => prec.right(seq(
      choice('function', '\\'), $.parentheses, repeat('\n'),
      choice(field('body', $.block), seq(choice($.call, $._name, $.string, $.parentheses, $._operator, $.lambda, $.assignment), repeat($._term))))),

    _operator: $ => choice(/[-+*\/^~?:!&|<>@]|[<>=!]=|->>?|%[^%\n]*%|\d[\w.]*/, '$', '<-', '<<-', '='),
    identifier: $ => /[\p{L}._][\p{L}\d._]*|`[^`\n]*`/,
    string: $ => /"([^"\\]|\\(.|\n))*"|'([^'\\]|\\(.|\n))*'|[rR]"-*\(([^)]|\)+[^-")]|\)-+[^-"])*\)+-*"/,
    comment: $ => /#.*/,
  },
});
