package codegraph

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImportsChooseAmongNamesakes(t *testing.T) {
	b := newBed(t, files{
		"api/go.mod":         "module example.com/shop\n",
		"api/main.go":        "package main\nimport (\"errors\"; p \"example.com/shop/pay\")\nfunc main() { errors.New(\"\"); p.New().Run() }",
		"api/pay/pay.go":     "package pay\ntype T struct{}\nfunc New() *T\nfunc (T) Run() {}",
		"api/errors/e.go":    "package errors\ntype T struct{}\nfunc New() *T\nfunc (T) Run() {}",
		"py/app.py":          "from .money import tax as levy\nfrom lib import text\ndef start():\n    levy()\n    text.trim()\n",
		"py/money.py":        "def tax(): pass",
		"lib/text.py":        "def trim(): pass\ndef tax(): pass",
		"py/other.py":        "def trim(): pass",
		"web/a/app.ts":       "import { tax } from '../money'\nexport function boot() { tax() }",
		"web/money/index.ts": "export function tax() {}",
		"web/a/near.ts":      "export function tax() {}",
	})
	require.Equal(t, []string{"api/pay/pay.go:New", "api/pay/pay.go:T.Run"}, b.calleesOf("main"))
	require.Equal(t, []string{"lib/text.py:trim", "py/money.py:tax"}, b.calleesOf("start"))
	require.Equal(t, []string{"web/money/index.ts:tax"}, b.calleesOf("boot"))
}

func TestDoubtIsNeverHidden(t *testing.T) {
	source := "def use(x):\n    x.few()\n    x.many()\nuse(1)\nclass Sub(C0):\n    def few(self): pass\n"
	for i := range mostTargets + 1 {
		source += fmt.Sprintf("class C%d:\n    def many(self): pass\n", i)
	}
	b := newBed(t, files{
		"a.py":   source,
		"a.go":   "package a\ntype I interface{ Do() }\ntype T int\nfunc (T) Do() {}\nfunc f(i I) { i.Do() }",
		"A.java": "class A { void go() {} void f(A a) { a.go(); } }\nclass B extends A { void go() {} }",
	})
	require.Equal(t, []string{"a.py:use?"}, labels(b.callersOf(Place{}, "few").Callers))
	require.Equal(t, []string{"A.java:A.f?"}, labels(b.callersOf(Place{}, "B.go").Callers))
	require.Equal(t, []string{"a.py:a.py"}, labels(b.callersOf(Place{}, "use").Callers))
	for _, name := range []string{"many", "T.Do"} {
		got := b.callersOf(Place{}, name)
		require.Empty(t, got.Callers)
		require.Equal(t, 1, got.Unresolved, name)
		require.Contains(t, got.Note, "Unresolved uses")
	}
}

func TestImpactIsSafeOnCyclesAndSaysWhenItCuts(t *testing.T) {
	var wide strings.Builder
	for i := range 2 * mostImpacted {
		fmt.Fprintf(&wide, "func f%d() { hub() }\n", i)
	}
	b := newBed(t, files{
		"a.go": "package a\nfunc a() { c() }\nfunc b() { a() }\nfunc c() { b(); a() }\nfunc hub() {}\n" + wide.String(),
		"a.py": "class A(B): pass\nclass B(A):\n    def f(self): self.g()\nx = y\ny = x\nx.f()",
	})
	ring := must(b.Impact(t.Context(), caller, Reach{b.subject(Place{}, "a"), 6}))
	require.Equal(t, []string{"a.go:a", "a.go:b", "a.go:c"}, labels(ring.Impacted))
	require.Equal(t, []any{1, 4, false}, []any{*ring.Impacted[2].Depth, ring.EdgeCount, ring.Truncated})
	require.Empty(t, b.calleesOf("B.f"))

	cut := must(b.Impact(t.Context(), caller, Reach{b.subject(Place{}, "hub"), 6}))
	require.True(t, cut.Truncated)
	require.LessOrEqual(t, len(cut.Impacted), mostImpacted)
	require.Equal(t, len(cut.Impacted)-1, cut.EdgeCount)
	require.Contains(t, cut.Note, "cut after")
	callers := b.callersOf(Place{}, "hub")
	require.Len(t, callers.Callers, 50)
	require.True(t, callers.Truncated)
}

func TestAWorkingCopyOverlaysTheCheckout(t *testing.T) {
	shared := files{"a.go": "package a\nfunc pay() {}", "b.go": "package a\nfunc old() { pay() }", "c.go": "package a\nfunc kept() { pay() }"}
	b := newBed(t, shared)
	write(t, b.copy, files{"a.go": "package a\n\nfunc pay() {}\nfunc refund() { pay() }", "c.go": shared["c.go"]})
	before := b.subject(Place{}, "pay")

	got := must(b.Callers(t.Context(), caller, Hop{Subject{before.SymbolID, inCopy}, 50}))
	require.Equal(t, []string{"a.go:refund", "c.go:kept"}, labels(got.Callers))
	require.Equal(t, []string{"b.go:old", "c.go:kept"}, labels(b.callersOf(Place{}, "pay").Callers))
	require.Equal(t, b.subject(Place{}, "kept").SymbolID, b.subject(inCopy, "kept").SymbolID)
	for p, want := range map[Place][]string{{}: {"b.go:old"}, inCopy: {"a.go:refund"}} {
		require.Equal(t, want, labels(must(b.Search(t.Context(), caller, Search{"r", "refund old", "keyword", p})).Symbols))
	}

	write(t, b.dir, files{"c.go": "package a\nfunc moved() {}", "d.go": "package a\nfunc later() { pay() }"})
	b.refresh()
	require.Equal(t, []string{"a.go:refund", "c.go:kept"}, labels(b.callersOf(inCopy, "pay").Callers), "the checkout moved on, the copy did not")
	excerpt := must(b.Excerpt(t.Context(), "w", "r", b.copy, []string{"a.go", "b.go", "README"}))
	require.Len(t, excerpt.Files, 1)
	require.Equal(t, 3, excerpt.Files["a.go"].Impact)
	require.Len(t, excerpt.Edges, 1)
}
