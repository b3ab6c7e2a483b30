package skill

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/policy"
)

// Verdict is how a scan judges a skill.
type Verdict string

// The verdicts, from the best.
const (
	Pass       Verdict = "pass"
	Warn       Verdict = "warn"
	Quarantine Verdict = "quarantine"
)

// Worst returns the more severe verdict. One that is unknown is a quarantine.
func Worst(a, b Verdict) Verdict {
	switch {
	case a != Pass && a != Warn, b != Pass && b != Warn:
		return Quarantine
	case a == Warn || b == Warn:
		return Warn
	}
	return Pass
}

// Refusals of the scan.
var (
	ErrQuarantined = es.Refusal("skill_quarantined", "the scan quarantines this skill")
	ErrScan        = es.Refusal("scan_failed", "the skill could not be scanned")
)

// Finding is one rule's objection.
type Finding struct {
	RuleID  string  `json:"ruleId" audit:"keep"`
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"`
	File    string  `json:"file"`
	// Line counts from 1; 0 stands for the whole file.
	Line    int    `json:"line"`
	Snippet string `json:"snippet"`
}

// Report is what a scan found.
type Report struct {
	Verdict      Verdict         `json:"scan_verdict"`
	RulesVersion int             `json:"rules_version"`
	Findings     []Finding       `json:"findings,omitempty"`
	Capabilities []policy.Action `json:"capabilities,omitempty"`
	// Review is a model's verdict, if one gave any.
	Review Verdict `json:"review_verdict,omitempty"`
}

// maxFindings bounds an event and a refusal.
const maxFindings = 50

// With returns the report with more findings, the most severe first.
func (r Report) With(more ...Finding) Report {
	var severe, mild []Finding
	for _, f := range slices.Concat(r.Findings, more) {
		if r.Verdict = Worst(r.Verdict, f.Verdict); f.Verdict == Warn {
			mild = append(mild, f)
		} else {
			severe = append(severe, f)
		}
	}
	r.Findings = slices.Concat(severe, mild)
	r.Findings = r.Findings[:min(len(r.Findings), maxFindings)]
	return r
}

// Listed returns the findings, a line each.
func (r Report) Listed() string {
	var text strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&text, "\n%s:%d: %s %s: %s: %q", f.File, f.Line, f.Verdict, f.RuleID, f.Message, f.Snippet)
	}
	return text.String()
}
