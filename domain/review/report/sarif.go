package report

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/review"
)

// The parts of SARIF 2.1.0 that a review fills.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name string `json:"name"`
			} `json:"driver"`
		} `json:"tool"`
		Results    []sarifResult `json:"results"`
		Properties struct {
			Verdict    review.Verdict `json:"verdict"`
			Head       string         `json:"head_sha"`
			Incomplete string         `json:"incomplete,omitempty"`
		} `json:"properties"`
	}
	sarifResult struct {
		Rule    string `json:"ruleId"`
		Level   string `json:"level"`
		Message struct {
			Text string `json:"text"`
		} `json:"message"`
		Locations  []sarifLocation `json:"locations,omitempty"`
		Properties review.Labels   `json:"properties"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				Start int `json:"startLine"`
				End   int `json:"endLine"`
			} `json:"region,omitzero"`
		} `json:"physicalLocation"`
	}
)

// In a SARIF message, brackets make a link.
var unlinked = strings.NewReplacer("[", `\[`, "]", `\]`)

// SARIF is the live findings as a SARIF 2.1.0 log.
func SARIF(r review.Review) (string, error) {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver.Name = "Wardroom"
	run.Properties.Verdict, run.Properties.Head, run.Properties.Incomplete = r.Summary.Verdict, r.Head, r.Summary.Incomplete
	for _, f := range review.Ranked(r.Live()) {
		result := sarifResult{Rule: cmp.Or(string(f.Category), f.Type), Level: "note", Properties: f.Labels}
		if f.Priority.Serious() {
			result.Level = "error"
		} else if f.Priority == review.P2 && !slices.Contains(r.Summary.Nitpicks, f.ID) {
			result.Level = "warning"
		}
		if result.Message.Text = unlinked.Replace(f.Content); f.File != "" {
			var at sarifLocation
			at.Physical.Artifact.URI = (&url.URL{Path: f.File}).String()
			at.Physical.Region.Start, at.Physical.Region.End = f.Line, f.LastLine()
			result.Locations = []sarifLocation{at}
		}
		run.Results = append(run.Results, result)
	}
	encoded, err := json.MarshalIndent(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}, "", "  ")
	return string(encoded) + "\n", err
}
