package codegraph

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/projections/codegraph/outline"
)

type digest = [sha256.Size]byte

// file is one version of a source file. It never changes.
type file struct {
	path, dir string
	hash      digest
	language  *outline.Language
	outline.Outline
	symbols []symbol
	// aliases holds the imports by the name that they bind.
	aliases map[string]*outline.Import
}

type symbol struct {
	*outline.Symbol
	id    string
	file  *file
	place int32
}

func (s *symbol) parent() *symbol { return &s.file.symbols[s.Parent] }

// local reports whether only the function around a symbol can name it.
func (s *symbol) local() bool { return s.Owner == "" && s.parent().Kind.Runs() }

// newFile derives the ids of a file's symbols from seed, which names its tree.
func newFile(seed, name string, hash digest, language *outline.Language, o outline.Outline) *file {
	f := &file{path: name, dir: path.Dir(name), hash: hash, language: language, Outline: o, symbols: make([]symbol, len(o.Symbols))}
	for i := range o.Symbols {
		key := o.Symbols[i].Qualified
		if i == 0 {
			key = ""
		}
		sum := sha1.Sum([]byte(seed + "\x00" + name + "\x00" + key))
		f.symbols[i] = symbol{&o.Symbols[i], hex.EncodeToString(sum[:]), f, int32(i)}
	}
	f.aliases = make(map[string]*outline.Import, len(o.Imports))
	for i := range o.Imports {
		f.aliases[boundName(language, o.Imports[i])] = &o.Imports[i]
	}
	return f
}

// defined leaves out the symbol that stands for the file.
func (f *file) defined() []symbol { return f.symbols[min(1, len(f.symbols)):] }

// target is the name under which what a use means was defined.
func (f *file) target(u *outline.Use) string {
	if imported := f.aliases[u.Name]; imported != nil && u.Receiver == "" && imported.Member != "" {
		return imported.Member
	}
	return u.Name
}

// stem is the last name by which a file is imported.
func (f *file) stem() string { return path.Base(modulePath(f.path)) }

type member struct{ owner, name string }

// site is a use in its file.
type site struct {
	file *file
	*outline.Use
}

func (s site) from() *symbol { return &s.file.symbols[s.From] }

// layer is a set of files and its look-up tables. Edges are not stored: a view
// resolves them when asked, so a change costs only as much as its file.
type layer struct {
	// files holds nil for a file that a working copy lacks.
	files   map[string]*file
	ids     map[string]*symbol
	named   map[string][]*symbol
	members map[member][]*symbol
	uses    map[string][]site
	// modules holds each file under its stem and under the last name of its folder.
	modules map[string][]*file
}

func newLayer() *layer {
	return &layer{
		files: map[string]*file{}, ids: map[string]*symbol{}, named: map[string][]*symbol{},
		members: map[member][]*symbol{}, uses: map[string][]site{}, modules: map[string][]*file{},
	}
}

func (f *file) moduleKeys() []string {
	if path.Base(f.path) == goMod {
		return []string{goMod}
	}
	return slices.Compact([]string{f.stem(), path.Base(f.dir)})
}

func (l *layer) add(f *file) {
	l.files[f.path] = f
	for i := range f.symbols {
		s := &f.symbols[i]
		if l.ids[s.id] = s; i > 0 {
			l.named[s.Name] = append(l.named[s.Name], s)
			l.members[member{s.Owner, s.Name}] = append(l.members[member{s.Owner, s.Name}], s)
		}
	}
	for i := range f.Uses {
		name := f.target(&f.Uses[i])
		l.uses[name] = append(l.uses[name], site{f, &f.Uses[i]})
	}
	for _, key := range f.moduleKeys() {
		l.modules[key] = append(l.modules[key], f)
	}
}

// remove visits each list once, however many of the files are in it.
func (l *layer) remove(files []*file) {
	gone := map[*file]bool{}
	names, members, uses, modules := map[string]bool{}, map[member]bool{}, map[string]bool{}, map[string]bool{}
	for _, f := range files {
		gone[f] = true
		delete(l.files, f.path)
		for _, s := range f.symbols {
			delete(l.ids, s.id)
			names[s.Name], members[member{s.Owner, s.Name}] = true, true
		}
		for i := range f.Uses {
			uses[f.target(&f.Uses[i])] = true
		}
		for _, key := range f.moduleKeys() {
			modules[key] = true
		}
	}
	prune(l.named, names, func(s *symbol) bool { return gone[s.file] })
	prune(l.members, members, func(s *symbol) bool { return gone[s.file] })
	prune(l.uses, uses, func(s site) bool { return gone[s.file] })
	prune(l.modules, modules, func(f *file) bool { return gone[f] })
}

func prune[K comparable, V any](table map[K][]V, keys map[K]bool, gone func(V) bool) {
	for key := range keys {
		if table[key] = slices.DeleteFunc(table[key], gone); len(table[key]) == 0 {
			delete(table, key)
		}
	}
}

func byPlace(a, b *symbol) int {
	switch {
	case a.file != b.file:
		return strings.Compare(a.file.path, b.file.path)
	case a.Line != b.Line:
		return int(a.Line - b.Line)
	}
	return int(a.place - b.place)
}
