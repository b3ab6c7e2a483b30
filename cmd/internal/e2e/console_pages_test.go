package e2e

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/webdriver"
	"github.com/wardroom-mcp/wardroom/cmd/internal/console"
	"github.com/wardroom-mcp/wardroom/cmd/internal/console/crawl"
	"github.com/wardroom-mcp/wardroom/cmd/internal/demo"
	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
)

// scriptText would call ran from HTML, an attribute, a text area, SVG and Markdown.
const scriptText = `"'></textarea></title><img src=x onerror=ran()><script>ran()</script> [a](javascript:ran())`

// freeText are the demo's arguments in which an agent may write anything.
var freeText = strings.Fields(`title description content goal body summary summary_markdown note text label labels x yLabel code rows topic rule
	reason reasoning fix_suggestion headline explanation question answer persona file_path participants from to error_message`)

func withScriptText(key string, value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			v[key] = withScriptText(key, v[key])
		}
	case []any:
		for i := range v {
			v[i] = withScriptText(key, v[i])
		}
	case string:
		switch {
		case slices.Contains(freeText, key):
			return v + " " + scriptText
		case key == "source" && strings.HasPrefix(v, "flowchart"):
			return v + "\nD --> E[\"" + scriptText[1:] + "\"]"
		case key == "fixed_args":
			const image = "<img src=x onerror=ran()>"
			return strings.NewReplacer("None had", image, "A scripted verdict", image, "goes unnoticed", image).Replace(v)
		}
	}
	return value
}

// pageFaults lists what could run, what has no name for a screen reader, and what spills over the edge.
const pageFaults = `[
	...window.ranAt ?? [],
	...[...document.body.querySelectorAll('*')].filter((e) =>
		e.matches('script, [style], [href^=javascript], img:not([src*="picture?pass="], #screen)') || e.getAttributeNames().some((name) => name.startsWith('on')) ||
		e.matches('input:not([type=hidden], :disabled), select, textarea') && !e.labels.length && !e.ariaLabel ||
		e.matches('a:not([href]), [tabindex="-1"]:not(main)') ||
		e.matches('main') && e.scrollWidth > e.clientWidth
	).map((e) => e.outerHTML.slice(0, 120))]`

// faintText lists the text whose contrast with what lies behind it is under WCAG's 4.5.
const faintText = `(() => {
	document.getAnimations().forEach((fade) => fade.cancel());
	const canvas = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
	const luminance = (layers) => {
		for (const colour of layers) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
		const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((c) => c <= 10 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const known = {}, seen = (layers) => known[layers] ??= luminance(layers);
	const behind = (e) => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : ['white'];
	const faint = [...document.body.querySelectorAll(':not(svg *)')].filter((e) => {
		if (!e.checkVisibility() || ![...e.childNodes].some((n) => n instanceof Text && n.data.trim())) return false;
		const ground = seen(behind(e).filter((c) => c !== 'rgba(0, 0, 0, 0)')), ink = seen([getComputedStyle(e).color]);
		return Math.max(ground / ink, ink / ground) < 4.5;
	});
	return [...new Set(faint.map((e) => e.localName + '.' + e.className))];
})()`

// awaitTabs notes the controls that a mouse could use, and strikes each off as it gets the focus and shows that.
// It returns enough presses of Tab for them all: a date has several stops, and what scrolls has one.
const awaitTabs = `(() => {
	const pointing = (e) => getComputedStyle(e).cursor === 'pointer';
	const all = [...document.body.querySelectorAll('*')].filter((e) => e.checkVisibility());
	window.unreached = new Set(all.filter((e) => !e.matches(':disabled, label') &&
		(e.matches('a, button, input, select, textarea, summary') || pointing(e) && !pointing(e.parentElement))));
	document.addEventListener('focusin', ({target}) => {
		const marked = getComputedStyle(target).outlineStyle !== 'none' || target.matches('textarea');
		if (marked) window.unreached.delete(target);
	});
	return window.unreached.size + 8 * all.filter((e) => e.matches('[type^=date]')).length +
		all.filter((e) => e.matches('[tabindex]') || /auto|scroll/.test(getComputedStyle(e).overflow)).length + 2;
})()`

func TestEveryPageKeepsScriptTextAsTextAndWorksByKeyboardAtPhoneWidth(t *testing.T) {
	t.Parallel()
	n := start(t, confirming, new(rigsHost).use)
	w := n.world(t)
	steps, err := demo.Script()
	require.NoError(t, err)
	delivery, err := demo.Delivery()
	require.NoError(t, err)
	for _, step := range slices.Concat(steps, delivery) {
		withScriptText("", step.With)
	}
	repo, err := demo.Repo(t.Context(), t.TempDir())
	require.NoError(t, err)
	require.NoError(t, demo.Play(deadline(t), remote.Client{URL: n.URL, Token: n.OperatorToken}, w.Workspace, repo, steps))
	w.rpc("rig.open", `{"surface": "browser"}`)
	w.rpc("agent.update", `{"id": $1, "name": $2}`, w.Ada, scriptText)
	w.rpc("space.update", `{"id": $1, "name": $2}`, w.Space, scriptText)
	w.completedRun(2)
	var spaces []string // before those of delivery, which would crowd them out
	for _, key := range w.rpc("space.list", `{"limit": 3}`).Strings("items.#.id") {
		spaces = append(spaces, "spaces/"+key)
	}
	require.NoError(t, demo.Play(deadline(t), remote.Client{URL: n.URL, Token: n.OperatorToken}, w.Workspace, "", delivery))
	(&backlog{world: w}).idle()
	// What the demo lacks.
	failed := w.rpc("tool.call", `{"name": "create_ticket", "arguments": {"title": $1}}`, scriptText).S("result.ticket_id")
	w.rpc("tool.call", `{"name": "fail_ticket", "arguments": {"ticket_id": $1, "error_message": $2}}`, failed, scriptText)
	w.rpc("tool.call", `{"name": "create_skill", "arguments": {"slug": "brief", "content": "Be brief."}}`)
	outside := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(outside.Close)
	w.rpc("feed.add", `{"url": $1, "name": $2}`, outside.URL, scriptText)
	w.rpc("bridge.add", `{"name": "odd", "command": $1}`, scriptText)

	visitor, err := crawl.SignIn(t.Context(), n.URL, n.OperatorToken)
	require.NoError(t, err)
	oldest := w.rpc("ticket.list", `{"assignee": "backend", "status": "inProgress"}`).S("items.0.ticket_id")
	found, err := visitor.Walk(deadline(t), w.Workspace, 3, append(spaces, "memory?q=gateway", "tickets/"+oldest, "tickets/"+failed, "agents/"+w.Ada)...)
	require.NoError(t, err)
	require.Subset(t, slices.Collect(maps.Keys(found)), console.Pages)
	offersOnlyWhatRolesMay(t, n, w.Workspace)

	b := w.console()
	b.devtools("Page.addScriptToEvaluateOnNewDocument", webdriver.Object{"source": `function ran() { window.ranAt = ['ran'] }`})
	b.devtools("Emulation.setDeviceMetricsOverride", webdriver.Object{"width": 375, "height": 800, "deviceScaleFactor": 1, "mobile": false})
	plant := func() bool {
		b.open("inbox")
		return b.eval(`new Promise((done) => {
			document.body.insertAdjacentHTML('beforeend', $1);
			document.querySelector('img').addEventListener('error', () => done(Boolean(window.ranAt)));
		})`, scriptText).Bool()
	}
	require.False(t, plant(), "the content policy stops what slips through")
	// Without the policy, only escaping stands in the way.
	b.devtools("Page.setBypassCSP", webdriver.Object{"enabled": true})
	require.True(t, plant(), "the text does run if it is taken for HTML")
	b.errors()

	prefer := func(scheme string) {
		b.devtools("Emulation.setEmulatedMedia", webdriver.Object{"features": []webdriver.Object{{"name": "prefers-color-scheme", "value": scheme}}})
	}
	for kind, addresses := range found {
		if !slices.Contains([]string{"changes/:id", "products/:id", "spaces/:id", "tickets/:id"}, kind) {
			addresses = addresses[:1] // the others of a kind have the same parts
		}
		for _, address := range addresses {
			b.load(n.URL + address)
			assert.Equal(t, "[]", b.eval(pageFaults).Raw, address)
			b.press(strings.Repeat(keyTab, int(b.eval(awaitTabs).Int())))
			assert.Equal(t, "[]", b.eval(`[...window.unreached].map((e) => e.outerHTML.slice(0, 120))`).Raw, "out of the keyboard's reach on %s", address)
			for _, scheme := range []string{"dark", "light"} {
				prefer(scheme)
				assert.Equal(t, "[]", b.eval(faintText).Raw, "%s in %s", address, scheme)
			}
			if slices.Contains(mainPages, kind) {
				assert.Equal(t, "[]", b.inaccessible(), address)
			}
			if kind == "settings/feeds" || kind == "settings/bridges" ||
				strings.HasSuffix(kind, "/:id") && !slices.Contains([]string{"settings/rigs/:id", "settings/repos/:id", "audit/events/:id"}, kind) {
				assert.Contains(t, b.eval(`document.body.textContent`).Str, "<img src=x onerror=ran()>", address)
			}
		}
	}
	require.Empty(t, b.errors())

	ground := func(scheme string) string {
		prefer(scheme)
		return b.eval(`getComputedStyle(document.body).backgroundColor`).Str
	}
	require.NotEqual(t, ground("light"), ground("dark"))
}

func TestEmptyPagesSayHowToBegin(t *testing.T) {
	t.Parallel()
	n := start(t)
	bare := n.operator(t).rpc("workspace.upsert", `{"name": "bare"}`).S("id")
	visitor, err := crawl.SignIn(t.Context(), n.URL, n.OperatorToken)
	require.NoError(t, err)
	for _, name := range console.Pages {
		page, err := visitor.Page(t.Context(), "/w/"+bare+"/"+strings.Replace(name, ":id", "nothing", 1))
		switch {
		case slices.Contains([]string{"audit", "audit/seal", "audit/redact", "settings/people", "settings/tokens", "settings/rigs/:id"}, name):
		case strings.HasSuffix(name, ":id") && name != "projects/:id":
			assert.ErrorContains(t, err, "404", name)
		case assert.NoError(t, err):
			assert.Contains(t, page, `class="empty"`, name)
		}
	}
}

func TestAPipelinesPageLinksOnlyToRunsThatExist(t *testing.T) {
	t.Parallel()
	n := start(t)
	w := n.world(t)
	w.program(w.Ada, "claude", `cat >/dev/null; echo '{"type":"result","subtype":"success","result":"ok"}'`)
	w.pipelineSave("half", "", pipelineStep("a", "listen", "pipeline.promptAgent", "[start]", `agentId: ada, prompt: go`)+
		pipelineStep("b", "listen", "pipeline.promptAgent", "[a]", `agentId: bo, prompt: go`))
	key := w.pipelineStart("half", `{}`)
	require.Contains(t, w.pipelineEnd(key).S("error"), "cannot launch")

	visitor, err := crawl.SignIn(t.Context(), n.URL, n.OperatorToken)
	require.NoError(t, err)
	page, err := visitor.Page(t.Context(), "/w/"+w.Workspace+"/pipelines/"+key)
	require.NoError(t, err)
	require.Contains(t, page, "/runs/"+w.rpc("run.list", `{}`).S("items.0.id")+`"`)
	require.Equal(t, 1, strings.Count(page, "/runs/run_"))
}
