package e2e

import (
	"os"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/webdriver"
)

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
