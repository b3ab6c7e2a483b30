#!/bin/sh
# Writes each NAME.c from NAME/grammar.js. Needs node and tree-sitter 0.26.
set -eu
cd "$(dirname "$0")"
for grammar in */grammar.js; do
	name=${grammar%/*}
	# The runtime that we link reads ABI 14 at most.
	(cd "$name" && tree-sitter generate --abi 14)
	mkdir -p tree_sitter
	mv "$name/src/parser.c" "$name.c"
	mv "$name/src/tree_sitter/parser.h" tree_sitter/
	rm -r "$name/src"
done
