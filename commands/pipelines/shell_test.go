package pipelines

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/pipeline"
)

const awkward = "a[$(echo ran)]  /* '\"\\ `echo ran`"

var shellScope = pipeline.Scope{State: pipeline.Values{"v": pipeline.JSON(awkward), "n": pipeline.JSON(7), "none": pipeline.JSON("")}}

func TestAValueIsOneWordWhereverItStandsInAScript(t *testing.T) {
	const one = "<" + awkward + ">"
	for template, want := range map[string]string{
		`printf '<%s>' {{v}} "{{v}}" '{{v}}' {{none}}`:                   one + one + one + "<>",
		`printf %s "$(printf '<%s>' {{v}} "{{v}}" '{{v}}')"`:             one + one + one,
		"printf %s \"`printf '<%s>' {{v}} '{{v}}'`\"":                    one + one,
		`printf %s $'\'{{v}}\t'`:                                         "'" + awkward + "\t",
		"cat <<END # it's {{v}}\nit's <{{v}}>\nEND\nprintf '<%s>' {{v}}": "it's " + one + "\n" + one,
		`[[ {{n}} -gt 5 ]] && echo $(( {{n}} + $(grep -c . <<<{{v}}) ))`: "8\n",
	} {
		script, env, err := fillScript(shellScope, template)
		require.NoError(t, err, template)
		bash := exec.CommandContext(t.Context(), "bash", "-c", script)
		bash.Env = append(bash.Environ(), env...)
		said, err := bash.CombinedOutput()
		assert.NoError(t, err, template)
		assert.Equal(t, want, string(said), template)
	}
}

func TestAValueIsRefusedWhereBashWouldEvaluateOrDropIt(t *testing.T) {
	for cause, templates := range map[string][]string{
		"not a whole number": {`echo $(( {{v}} + 1 ))`, `[[ "{{v}}" -gt 1 ]]`, `let 'n={{v}}'`, `echo ${a[{{v}}]}`, `a[{{v}}]=1`, `echo ${a:0:{{v}}}`},
		"would not fill":     {"cat <<'END'\n{{v}}\nEND", `echo \{{v}}`, `echo ${{n}}`},
		"as Bash: line 2":    {"echo {{v}}\nif"},
	} {
		for _, template := range templates {
			_, _, err := fillScript(shellScope, template)
			assert.ErrorContains(t, err, cause, template)
		}
	}
}
