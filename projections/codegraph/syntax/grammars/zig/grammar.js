module.exports = grammar({
  name: 'zig',
  extras: $ => [/\s/, $.comment],
  word: $ => $.identifier,
  rules: {
    file: $ => repeat($._item),
    _item: $ => choice($.function, $.declaration, $.test, $.field, $._term, $.block, ',', ';', '=', ':'),
    _term: $ => choice($._simple, $.container, $.parentheses, $.function_type, $._sign),
    _simple: $ => choice($.call, $._name, $.string, $.brackets),
    _name: $ => choice($.identifier, $.member),
    member: $ => prec(4, seq(choice($._name, $.call), '.', $.identifier)),
    call: $ => prec(3, seq(field('function', $._name), $.parentheses)),
    parentheses: $ => seq('(', repeat($._inner), ')'),
    brackets: $ => seq('[', repeat($._inner), ']'),
    // Within brackets, "const" is a qualifier and "name:" a parameter.
    _inner: $ => choice($.field, $._term, $.block, ',', ';', '=', ':'),
    block: $ => seq(choice('{', '.{'), repeat($._item), '}'),
    container: $ => seq(field('kind', choice('struct', 'union', 'opaque', 'enum')), optional(choice($.parentheses, /\(enum(\([^()\n]*\))?\)/)), field('body', $.block)),

    function: $ => seq('fn', field('name', $.identifier), $.parentheses, repeat(choice($._term, $.errors)), choice(field('body', $.block), ';')),
    errors: $ => seq(/error\s*\{/, repeat(choice($.identifier, ',')), '}'),
    function_type: $ => seq('fn', $.parentheses),
    test: $ => seq('test', optional(field('name', choice($.string, $.identifier))), field('body', $.block)),
    declaration: $ => seq(
      choice('const', 'var'), field('name', $.identifier),
      repeat(choice($._term, $.block, $.errors, ':', ',', 'const', 'var')),
      optional(seq('=', optional(choice('packed', 'extern', 'try')), field('value', choice($._term, $.errors, $.block)), repeat(choice($._term, $.block, $.errors, ':', ',', '=')))), ';'),
    field: $ => prec.right(2, seq(field('name', $.identifier), ':', repeat($._pointer), optional(field('type', choice($._name, $.call))))),

    _pointer: $ => /[*?]|\*\s*const\s/,
    _sign: $ => choice(/[-+\/%^&|~<>!]|[-+*\/%^&|<>=!]=|=>|\.\.\.?|\.[?*]|\d\w*|'([^'\\\n]|\\[^\n][^'\n]*)'/, '.', $._pointer, $._qualifier),
    _qualifier: $ => /\[[^\[\]\n]*\]\s*(align\([^\n]*\)\s*)?const\s|align\([^\n;=]*\)\s*const\s/,
    identifier: $ => /@?[a-zA-Z_]\w*|@"[^"\n]*"/,
    string: $ => /"([^"\\\n]|\\.)*"|\\\\.*/,
    comment: $ => /\/\/.*/,
  },
});
