package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/projections"
)

const (
	productKeys   = "id title artifact_type ticket_id agent_id current_revision_id updated_at"
	publishedKeys = "work_product_id revision_id revision_number block_count block_ids warnings block_errors message"
	productBlocks = `[{"type": "markdown", "text": "Hello"}]`
)

var _ = addSamples(map[string]sample{
	"create_work_product": {keys: productKeys, args: func(w *world) string {
		return fill(`{"title": "Spec", "ticket_id": $1, "agent_id": $2}`, w.ticket("A"), w.Ada)
	}},
	"save_work_product_revision": {keys: "revision_id work_product_id revision_number", args: func(w *world) string {
		return fill(`{"work_product_id": $1, "content": "text", "agent_id": $2}`, w.product(), w.Ada)
	}},
	"list_work_products": {keys: `work_products.#(title=="Spec").ticket_id count`, filters: []string{"ticket_id"}, args: func(w *world) string {
		return fill(`{"ticket_id": $1}`, w.call("create_work_product", `{"title": "Spec", "ticket_id": $1}`, w.ticket("A")).S("ticket_id"))
	}},
	"get_work_product": {keys: productKeys + " revisions", args: productRevision},
	"publish_artifact": {keys: publishedKeys, args: func(w *world) string {
		return fill(`{"title": "Report", "agent_id": $1, "space_id": $2, "blocks": `+productBlocks+`}`, w.Ada, w.Space)
	}},
	"revise_artifact": {keys: publishedKeys, args: func(w *world) string {
		return fill(`{"work_product_id": $1, "agent_id": $2, "blocks": `+productBlocks+`}`, w.product(), w.Ada)
	}},
	"list_artifacts": {keys: "artifacts count total", args: func(w *world) string { w.product(); return `{}` }},
	"get_artifact":   {keys: productKeys + " revision_id revision_number format blocks text content revisions", args: productRevision},
})

func productRevision(w *world) string {
	key := w.product()
	return fill(`{"work_product_id": $1, "revision_id": $2}`, key, w.saveProduct(key, "", "text").S("revision_id"))
}

func (c client) product() string { return c.call("create_work_product", `{"title": "Spec"}`).S("id") }

func (c client) saveProduct(key, base, content string) reply {
	return c.try("save_work_product_revision", `{"work_product_id": $1, "base_revision_id": $2, "content": $3}`, key, base, content)
}

func TestProductsOneOfRacingSavesWins(t *testing.T) {
	t.Parallel()
	n := start(t)
	w, nodes := n.world(t), []*node{n, n.join(t)}
	ada, key := w.as(w.Ada, ""), w.product()
	base := w.saveProduct(key, "", "same\nold\n").S("revision_id")
	replies := race(32, func(i int) reply { return ada.on(nodes[i%2]).saveProduct(key, base, fmt.Sprintf("same\nnew %d\n", i)) })
	require.Equal(t, map[string]int{"": 1, "revision_conflict": 31}, governanceCodes(replies))
	winner := slices.IndexFunc(replies, func(r reply) bool { return r.Code == "" })
	diff := fmt.Sprintf(" same\n-old\n+new %d\n", winner)
	for _, r := range slices.Delete(slices.Clone(replies), winner, winner+1) {
		for _, part := range []string{replies[winner].S("revision_id"), w.Ada, diff} {
			require.Contains(t, r.Text, part)
		}
	}

	require.Contains(t, w.rpc("product.diff", `{"id": $1, "from": $2}`, key, base).S("diff"), diff)
	require.Equal(t, "3", w.rpc("product.restore", `{"id": $1, "revision_id": $2}`, key, base).S("revision_number"))
	require.Equal(t, "same\nold\n", w.call("get_work_product", `{"work_product_id": $1}`, key).S("revisions.0.content"))
}

func TestProductsDiffManyScatteredChanges(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	key := w.product()
	var before, after strings.Builder
	for i := range 1000 {
		fmt.Fprintln(&before, "line", i)
		if i%10 == 0 {
			after.WriteString("edited ")
		}
		fmt.Fprintln(&after, "line", i)
	}
	base := w.saveProduct(key, "", before.String()).S("revision_id")
	w.saveProduct(key, base, after.String())
	conflict := w.saveProduct(key, base, "mine").Text
	require.Equal(t, []int{100, 100}, []int{strings.Count(conflict, "\n-line"), strings.Count(conflict, "\n+edited")})
}

func TestProductsMayBeEmptied(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	key := w.product()
	base := w.saveProduct(key, "", "text\n").S("revision_id")
	require.Empty(t, w.saveProduct(key, base, "").Code)
	require.Equal(t, []string{"", "text\n"}, w.call("get_work_product", `{"work_product_id": $1}`, key).Strings("revisions.#.content"))
	require.Equal(t, `""`, w.call("get_artifact", `{"work_product_id": $1}`, key).Get("content").Raw)
	require.Contains(t, w.saveProduct(key, base, "mine").Text, "\n-text\n")
	w.refused("invalid_argument", "save_work_product_revision", `{"work_product_id": $1}`, key)
}

func TestProductsAreLinearizable(t *testing.T) {
	t.Parallel()
	n := start(t)
	w, nodes := n.world(t), []*node{n, n.join(t)}
	key := w.product()
	type head struct{ id, number, content string }
	type save struct{ base, content string }
	first := head{w.saveProduct(key, "", "first").S("revision_id"), "1", "first"}

	var ticks atomic.Int64
	history := slices.Concat(race(6, func(i int) (ops []porcupine.Operation) {
		c, base := w.on(nodes[i%2]), first.id
		for step := range 24 {
			op := porcupine.Operation{ClientId: i, Call: ticks.Add(1)}
			if step%2 == 0 {
				r := c.try("get_work_product", `{"work_product_id": $1, "limit": 1}`, key)
				base = r.S("current_revision_id")
				op.Output = head{base, r.S("revisions.0.revision_number"), r.S("revisions.0.content")}
			} else {
				in := save{base, fmt.Sprint(i, step)}
				if step%8 == 7 {
					in.base = ""
				}
				r := c.saveProduct(key, in.base, in.content)
				assert.Contains(t, []string{"", "revision_conflict"}, r.Code)
				op.Input, op.Output = in, head{r.S("revision_id"), r.S("revision_number"), in.content}
			}
			op.Return = ticks.Add(1)
			ops = append(ops, op)
		}
		return ops
	})...)

	require.True(t, porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return first },
		Step: func(state, input, output any) (bool, any) {
			now, got := state.(head), output.(head)
			switch in, saving := input.(save); {
			case !saving:
				return got == now, now
			case in.base != "" && in.base != now.id:
				return got.id == "", now
			}
			number, _ := strconv.Atoi(now.number)
			return got.number == strconv.Itoa(number+1), got
		},
	}, history))
}

func TestProductsHoldThreeMiB(t *testing.T) {
	t.Parallel()
	n := start(t)
	w := n.world(t)
	key := w.product()
	content := strings.Repeat("a \"line\"\twith é, 世界 and 🙂, and some plain text after\r\n", 3<<20/64)
	content += strings.Repeat("x", 3<<20-len(content))
	small := w.saveProduct(key, "", "small").S("revision_id")
	saved := w.saveProduct(key, "", content)
	require.Empty(t, saved.Code, saved.Text)

	var read strings.Builder
	for offset, budget := int64(0), projections.Budget; ; budget = 1_000_000 {
		part := w.call("get_work_product", `{"work_product_id": $1, "revision_id": $2, "offset": $3, "max_bytes": $4}`, key, saved.S("revision_id"), offset, budget)
		require.LessOrEqual(t, len(part.Text), budget)
		read.WriteString(part.S("revisions.0.content"))
		if offset = part.Get("revisions.0.next_offset").Int(); offset == 0 {
			break
		}
	}
	require.True(t, content == read.String(), "the content changed")
	require.LessOrEqual(t, len(w.call("get_artifact", `{"work_product_id": $1}`, key).Text), projections.Budget)

	blobs := func() (count int) {
		require.NoError(t, n.Kernel().DB.QueryRow(t.Context(), `SELECT count(*) FROM wardroom.blobs`).Scan(&count))
		return count
	}
	head, stored := n.head(t), blobs()
	require.Contains(t, w.saveProduct(key, "", content+"x").Text, "the limit is 3145728")
	stale := w.saveProduct(key, small, "mine")
	require.Contains(t, stale.Text, "The diff is cut")
	require.Less(t, len(stale.Text), 17<<10)
	require.Equal(t, head, n.head(t))
	require.Equal(t, stored, blobs())
}

func TestProductsPageAThousandRevisions(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	key, content := w.product(), strings.Repeat("line\n", 100)
	first := w.saveProduct(key, "", "first").S("revision_id")
	for range 999 {
		require.Empty(t, w.saveProduct(key, "", content).Code)
	}
	arguments := fill(`{"work_product_id": $1, "limit": 500}`, key)
	for _, tool := range []string{"get_work_product", "get_artifact"} {
		require.LessOrEqual(t, len(w.call(tool, arguments).Text), projections.Budget)
	}
	all := slices.Concat(w.pages("get_work_product", arguments, "revisions.#.content")...)
	require.Equal(t, append(slices.Repeat([]string{content}, 999), "first"), all)
	require.Equal(t, []string{"first"}, w.call("get_work_product", set(arguments, "revision_id", first)).Strings("revisions.#.content"))
}

func TestProductsAsArtifacts(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	ada := w.as(w.Ada, w.Space)
	ada.refused("invalid_argument", "publish_artifact", `{"title": "R", "blocks": [{"type": "html"}]}`)
	ada.refused("invalid_argument", "publish_artifact", `{"title": " ", "blocks": `+productBlocks+`}`)
	w.as(w.Ada, "").call("publish_artifact", `{"title": "No card", "blocks": `+productBlocks+`}`)
	made := ada.call("publish_artifact", `{"title": "R", "blocks": [{"type": "markdown", "text": "one"}, 7, null, {"type": "data", "json": [1]}]}`)
	key := made.S("work_product_id")
	require.Equal(t, []string{"b1", "b2"}, made.Strings("block_ids"))
	require.Len(t, made.Strings("block_errors"), 2)

	const revise = `{"work_product_id": $1, "base_revision_id": $2, "blocks": [{"type": "markdown", "text": "two"}, {"type": "data", "json": [1], "id": "b2"}]}`
	require.Equal(t, []string{"b3", "b2"}, ada.call("revise_artifact", revise, key, made.S("revision_id")).Strings("block_ids"))
	require.Contains(t, ada.refused("revision_conflict", "revise_artifact", revise, key, made.S("revision_id")), "\n+two\n")
	require.Equal(t, []string{key}, ada.call("get_messages", `{}`).Strings("messages.#.metadata.work_product_id"))
	got := ada.call("get_artifact", `{"work_product_id": $1}`, key)
	require.Equal(t, `["blocks@1","two\n\n[1]",null,[2,1]]`, got.Get("[format,text,content,revisions.#.revision_number]").Raw)
	require.Equal(t, `[1,2]`, ada.call("list_artifacts", `{"limit": 1}`).Get("[count,total]").Raw)
	require.Equal(t, `[null,null,[]]`, ada.call("get_artifact", `{"work_product_id": $1}`, w.product()).Get("[format,blocks,revisions]").Raw)

	big := fill(`{"type": "markdown", "text": $1}`, strings.Repeat("x", 20_000))
	revision := ada.call("revise_artifact", `{"work_product_id": $1, "blocks": [`+big+`,`+big+`]}`, key).S("revision_id")
	for offset, want := range []string{`[["b4"],1]`, `[["b5"]]`} {
		part := ada.call("get_artifact", `{"work_product_id": $1, "revision_id": $2, "offset": $3}`, key, revision, offset)
		require.Equal(t, want, part.Get("[blocks.#.id,next_offset]").Raw)
	}
}
