const { anyCase } = require('../common');

/** @type {(word: string) => Rule} */
const k = word => alias(anyCase(word), word);

module.exports = grammar({
  name: 'ada',
  extras: $ => [/\s/, $.comment],
  word: $ => $.identifier,
  rules: {
    file: $ => repeat($._declaration),
    _declaration: $ => choice($.subprogram, $.package, $.type, $.object, $.with, $._clause, k('private'), k('generic'), k('overriding'), k('not'), seq(k('separate'), $.parentheses)),
    _clause: $ => seq(choice(k('use'), k('pragma'), k('for')), repeat(choice($._term, $.record)), ';'),
    with: $ => choice(seq(optional(k('limited')), k('with'), repeat1(choice(field('path', $._name), ',')), ';'), seq(k('with'), choice($.subprogram, $.package))),
    object: $ => seq(field('name', $.identifier), repeat(seq(',', field('name', $.identifier))), ':', repeat($._mode), optional(seq(field('type', $._term), repeat($._term))), ';'),
    _mode: $ => choice(k('constant'), k('aliased'), k('in'), k('out'), k('not'), k('null'), k('access'), k('all')),

    subprogram: $ => seq(
      choice(k('procedure'), k('function'), k('entry')), field('name', choice($._name, $.string)), repeat($._term),
      optional(seq(k('is'), choice(field('body', $.body), $._stub))), ';'),
    package: $ => seq(
      choice(k('package'), k('task'), k('protected')), optional(choice(k('body'), k('type'))), field('name', $._name), repeat($._term),
      optional(seq(k('is'), choice(field('body', $.body), $._stub))), ';'),
    _stub: $ => choice(seq(choice(k('new'), k('abstract'), k('null'), $.parentheses, '<>'), repeat($._term)), k('separate')),
    body: $ => seq(repeat($._declaration), choice($._statements, $._end)),
    _statements: $ => seq(k('begin'), repeat($._statement), $._end),
    _end: $ => prec.right(seq(k('end'), optional(choice($._name, $.string)))),

    type: $ => seq(
      choice(k('type'), k('subtype')), field('name', $.identifier),
      repeat(choice($._term, $.record, $.parent, $._null_record)), ';'),
    parent: $ => prec.right(5, seq(k('new'), $._name)),
    record: $ => seq(k('record'), repeat(choice($._term, ';')), $._end_record),
    _null_record: $ => token(seq(anyCase('null'), /\s+/, anyCase('record'))),
    _end_record: $ => token(seq(anyCase('end'), /\s+/, anyCase('record'))),

    // Only "begin" opens what a bare "end" closes, so the other blocks need no structure.
    _statement: $ => choice($._term, $.procedure_call, ';', $._end_other, $._statements, seq(k('declare'), repeat($._declaration), $._statements), seq(k('do'), repeat($._statement), $._end)),
    _end_other: $ => token(seq(anyCase('end'), /\s+/, choice(...['if', 'loop', 'case', 'select'].map(anyCase)), /[\s;]/)),
    procedure_call: $ => prec(1, seq(field('function', $._name), ';')),

    _term: $ => choice($.call, $._name, $.string, $.parentheses, $._sign, ':', ',', '<>'),
    _name: $ => choice($.identifier, $.member),
    member: $ => prec(6, seq($._name, '.', choice($.identifier, $.string))),
    call: $ => prec(2, seq(field('function', $._name), $.parentheses)),
    parentheses: $ => seq('(', repeat(choice($._term, ';')), ')'),
    _sign: $ => choice(/[-+*\/&|<>=@\[\]]|:=|\.\.|\d[\w#]*|'.'|'[a-zA-Z]\w+|'\('.'\)|'/, '.'),
    identifier: $ => /\p{L}[\p{L}\d_]*/,
    string: $ => /"([^"\n]|"")*"/,
    comment: $ => /--.*/,
  },
});
