package e2e

import (
	"os"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/webdriver"
)

// mainPages are those that axe-core looks at. It takes about a second for each.
var mainPages = strings.Fields(`inbox changes changes/:id tickets tickets/:id spaces/:id agents runs/:id products/:id reviews/:id audit settings/repos/:id`)

// inaccessible lists, as JSON, what axe-core finds serious or critical on the page.
func (b *tab) inaccessible() string {
	b.t.Helper()
	axe, err := os.ReadFile("testdata/clients/node_modules/axe-core/axe.min.js")
	require.NoError(b.t, err, "run `make test`, or `npm ci` in testdata/clients")
	return b.do("/execute/sync", webdriver.Object{"args": []any{}, "script": string(axe) + `;
		return axe.run({resultTypes: ['violations'], preload: false}).then(({violations}) => violations
			.filter(({impact}) => impact === 'serious' || impact === 'critical')
			.map(({id, nodes}) => id + ': ' + nodes.slice(0, 3).map(({html}) => html.slice(0, 140)).join(' ')))`}).Raw
}
