// Package grammars holds the outline grammars of the languages that the
// tree-sitter library lacks. The C files are generated.
package grammars

//go:generate ./generate.sh

// const void *tree_sitter_ada(void);
// const void *tree_sitter_asm(void);
// const void *tree_sitter_dart(void);
// const void *tree_sitter_matlab(void);
// const void *tree_sitter_r(void);
// const void *tree_sitter_zig(void);
import "C"

import sitter "github.com/smacker/go-tree-sitter"

func Ada() *sitter.Language      { return sitter.NewLanguage(C.tree_sitter_ada()) }
func Assembly() *sitter.Language { return sitter.NewLanguage(C.tree_sitter_asm()) }
func Dart() *sitter.Language     { return sitter.NewLanguage(C.tree_sitter_dart()) }
func MATLAB() *sitter.Language   { return sitter.NewLanguage(C.tree_sitter_matlab()) }
func R() *sitter.Language        { return sitter.NewLanguage(C.tree_sitter_r()) }
func Zig() *sitter.Language      { return sitter.NewLanguage(C.tree_sitter_zig()) }
