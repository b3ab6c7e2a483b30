package terminal

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLineKeepsTextAsText(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 日本語 🙂":       "plain é 日本語 🙂",
		"\x1b[2Jclear":        `\u001b[2Jclear`,
		"over\rwrite\b":       `over\u000dwrite\u0008`,
		"c1\u009b2J\x7f":      `c1\u009b2J\u007f`,
		"raw\x9b2J":           "raw\ufffd2J",
		"bidi\u202eexe\u2066": `bidi\u202eexe\u2066`,
		"tag\U000e0041":       `tag\udb40\udc41`,
		"a\nb\tc\u2028":       `a\nb\tc\u2028`,
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestSafeJSONKeepsItsValue(t *testing.T) {
	const text = "\x1b \u009b \u202e \U000e0041 \\\u202e"
	var out strings.Builder
	if err := JSON(Safe(&out), text); err != nil {
		t.Fatal(err)
	}
	if strings.ContainsFunc(out.String(), func(r rune) bool { return r > '~' }) {
		t.Errorf("not escaped: %q", &out)
	}
	var back string
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != text {
		t.Errorf("read back %q (%v), want %q", back, err, text)
	}
}

func TestShellWordsSurviveAShell(t *testing.T) {
	words := []string{"plain", "two words", "it's", `"$HOME"`, "`id`", "a*", "~", "", "a=b", "x\ny"}
	output, err := exec.Command("sh", "-c", `printf '%s\0' `+Shell(words...)).Output()
	if got := strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) {
		t.Errorf("the shell saw %q (%v), want %q", got, err, words)
	}
}

func TestTable(t *testing.T) {
	var rows []Record
	err := json.Unmarshal([]byte(`[
		{"name": "ada\nfake row", "unused": null, "id": "1", "skills": ["go", "sql"]},
		{"name": "bo", "unused": [], "id": "2", "note": "a note that is rather long"}]`), &rows)
	if err != nil {
		t.Fatal(err)
	}
	const want = `NAME           ID  SKILLS   NOTE
ada\nfake row  1   go, sql  -
bo             2   -        a note that i…
`
	var out strings.Builder
	if err := Table(&out, rows, 14); err != nil || out.String() != want {
		t.Errorf("got (%v)\n%swant\n%s", err, &out, want)
	}
}

func TestFieldsIndentsFurtherLines(t *testing.T) {
	var out strings.Builder
	require.NoError(t, Fields(&out, Record{{Name: "diff", Value: []byte(`"-a\n+b\n"`)}}))
	require.Equal(t, "diff  -a\n      +b\n", out.String())
}
