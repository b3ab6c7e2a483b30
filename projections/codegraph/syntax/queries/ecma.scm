; What JavaScript and TypeScript share.
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition "get" name: (_) @name) @getter
(method_definition "set" name: (_) @name) @setter
(method_definition name: (_) @name) @function
(class_declaration name: (_) @name) @class
(variable_declarator name: (identifier) @name value: (class)) @class
(class name: (_) @name) @class
(variable_declarator name: (identifier) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(pair key: [(property_identifier) (string)] @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(assignment_expression
  left: (member_expression object: (member_expression object: (_) @owner property: (_) @_) property: (_) @name)
  right: [(arrow_function) (function_expression)] (#any-of? @_ "prototype")) @function
(assignment_expression left: (member_expression property: (_) @name) right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(arguments (function_expression name: (_) @name) @function)
(return_statement (function_expression name: (_) @name) @function)
(assignment_expression left: (member_expression object: (this) property: (_) @name) right: (_) @type) @field

(call_expression function: [(identifier) (member_expression) (super)] @call)
(new_expression constructor: [(identifier) (member_expression)] @call)

(import_statement . source: (_) @import)
(import_statement (import_clause [(identifier) @alias (namespace_import (identifier) @alias)]) source: (_) @import)
(import_statement (import_clause (named_imports (import_specifier name: (_) @member alias: (_)? @alias))) source: (_) @import)
(export_statement source: (_) @import)
(variable_declarator
  name: [(identifier) @alias (object_pattern (shorthand_property_identifier_pattern) @member)]
  value: (call_expression function: (identifier) @_ arguments: (arguments . (string) @import)) (#any-of? @_ "require"))
