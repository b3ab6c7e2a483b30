package codegraph

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// samples says what each file in testdata/samples holds. Symbols are some of its
// definitions; edges and imports are all. An edge is a call (>), or goes to a
// type that is extended (^), implemented (:) or mixed in (+).
var samples = map[string]struct{ symbols, edges, imports string }{
	"cart.go": {"9 classKind Cart, 11 field Cart.other, 16 method Other.add, 19 method Cart.add, 23 function run",
		"Cart^Base Cart.add>Base.log Cart.add>Other.add run>newCart run>Cart.add", "fmt"},
	"cart.py": {"10 classKind Cart, 11 constructor Cart.__init__, 12 field Cart.other, 20 getter Cart.size, 22 function run",
		"Cart^Base Cart.__init__>Other Cart.add>Base.log Cart.add>Other.add run>Cart run>Cart.__init__ run>Cart.add", "os.path money"},
	"cart.js": {"7 classKind Cart, 9 method Cart.add, 10 getter Cart.size, 11 setter Cart.size=, 14 function run",
		"Cart^Base Cart.add>Base.log run>Cart run>Cart.add", "./money.js fs"},
	"cart.ts": {"3 classKind Priced, 8 constructor Cart.constructor, 8 field Cart.other, 14 function run",
		"Cart^Base Cart:Priced Cart.add>Base.log Cart.add>Other.add run>Cart.add", "./money"},
	"view.tsx": {"4 function Add, 5 function Page", "Page>Add", "react"},
	"Cart.java": {"7 classKind Cart, 9 constructor Cart.Cart, 12 method Cart.add, 13 method Cart.price, 14 method Cart.price(int tax)",
		"Cart^Base Cart:Priced Cart.add>Base.log Cart.add>Other.add Cart.run>Cart Cart.run>Cart.Cart Cart.run>Cart.add", "java.util"},
	"cart.c": {"3 typedefKind cart_t, 3 classKind cart, 4 enumKind state, 8 function add", "run>add", "stdio.h"},
	"cart.cpp": {"6 classKind Cart, 9 constructor Cart.Cart, 10 method Cart.put, 14 method Cart.put(int n)",
		"Cart^Base Cart.put(int_n)>Base.log Cart.put(int_n)>Other.put go>Cart.put(int_n)", "vector"},
	"Cart.cs": {"7 classKind Cart, 8 field Cart.other, 10 method Cart.Add, 11 getter Cart.Size",
		"Cart^Base Cart:IPriced Cart.Add>Base.Log Cart.Add>Other.Add Cart.Run>Cart Cart.Run>Cart.Add", "System.Text"},
	"cart.rs": {"3 classKind Priced, 6 classKind Cart, 12 method Cart.add, 17 function run",
		"Cart:Priced Cart.add>Other.add run>Cart.new run>Cart.add", "std::fmt"},
	"cart.rb": {"3 mixin Logs, 11 classKind Cart, 15 method Cart.add, 20 function run",
		"Cart^Other Cart+Logs Cart.add>Logs.log run>Cart run>Cart.add", "json"},
	"cart.php": {"4 mixin Logs, 7 classKind Cart, 11 method Cart.add, 14 function run",
		"Cart^Other Cart+Logs Cart.add>Logs.log Cart.add>Other.add run>Cart run>Cart.add", `Shop\Money`},
	"cart.kt": {"11 classKind Basket, 11 field Basket.spare, 13 method Basket.put, 19 function run",
		"Basket^Root Basket.put>Root.note Basket.put>Spare.put run>Basket run>Spare run>Basket.put", "kotlin.math.max"},
	"cart.R":   {"5 function cart.add, 9 classKind Cart, 10 method Cart.size, 14 function run", "Cart.empty>Cart.size run>cart.add", "stats money.R"},
	"cart.s":   {"2 variable LIMIT, 5 function cart_add, 10 function run", "run>cart_add", "money.inc"},
	"Cart.m":   {"1 classKind Cart, 6 constructor Cart.Cart, 9 method Cart.add, 16 function total", "Cart.add>total", "money.tax"},
	"cart.zig": {"7 classKind Cart, 8 field Cart.other, 12 method Cart.add, 17 function run", "Cart.add>Other.add run>Cart.add", "std"},
	"cart.adb": {"3 classKind Cart, 4 classKind Cart.Line, 11 function Cart.Add, 19 function Cart.Run", "Cart.Add>Cart.Log Cart.Run>Cart.Add", "Ada.Text_IO"},
	"cart.dart": {"3 mixin Logs, 7 field Cart.other, 8 constructor Cart.Cart, 9 constructor Cart.empty, 13 method Cart.add, 14 getter Cart.size, 15 setter Cart.size=",
		"Cart^Other Cart+Logs Cart.empty>Other Cart.add>Logs.log Cart.add>Other.add run>Cart.add", "package:shop/money.dart"},
	"cart.swift": {"7 classKind Cart, 9 constructor Cart.init, 12 extension Cart#2, 14 method Cart.add",
		"Cart^Base Cart:Priced Cart.add>Base.log Cart.add>Other.add run>Cart.add", "Foundation"},
}

func TestEveryLanguageHasDefinitionsCallsAndImports(t *testing.T) {
	t.Parallel()
	signs := map[string]string{"calls": ">", "extendsType": "^", "implementsType": ":", "mixesIn": "+"}
	for name, want := range samples {
		t.Run(name, func(t *testing.T) {
			source := string(must(os.ReadFile("testdata/samples/" + name)))
			// As Windows saves it, which must make no difference.
			b := newBed(t, files{name: "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")})
			got := must(b.Excerpt(t.Context(), "w", "r", "", []string{name}))
			var symbols, edges []string
			for _, s := range got.Files[name].Symbols {
				symbols = append(symbols, fmt.Sprint(s.StartLine, " ", s.Kind, " ", s.QualifiedName))
			}
			for _, e := range got.Edges {
				edge := e.From.QualifiedName + signs[e.Relation] + e.To.QualifiedName + map[bool]string{true: "?"}[e.Uncertain]
				edges = append(edges, strings.ReplaceAll(edge, " ", "_"))
			}
			require.Subset(t, symbols, strings.Split(want.symbols, ", "))
			require.ElementsMatch(t, strings.Fields(want.edges), edges)
			require.Equal(t, strings.Fields(want.imports), got.Files[name].Imports)

			documented := must(b.Search(t.Context(), caller, Search{RepoID: "r", Query: "item", Mode: "keyword"}))
			require.Len(t, documented.Symbols, 1, "one symbol has a doc comment")
			require.Contains(t, documented.Symbols[0].Signature, documented.Symbols[0].Name)
			require.Empty(t, documented.Note)
		})
	}
}
