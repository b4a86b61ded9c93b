package findings

import (
	"encoding/json"
	"net/url"
	"os"
	"slices"
	"strings"
)

// These types are the part of SARIF 2.1.0 that is written.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID          string    `json:"id"`
		Description sarifText `json:"shortDescription"`
	}
	sarifResult struct {
		Rule         string             `json:"ruleId"`
		Level        string             `json:"level"`
		Message      sarifText          `json:"message"`
		Locations    []sarifLocation    `json:"locations,omitempty"`
		Related      []sarifLocation    `json:"relatedLocations,omitempty"`
		Fingerprints map[string]string  `json:"partialFingerprints"`
		Suppressions []sarifSuppression `json:"suppressions,omitempty"`
	}
	sarifSuppression struct {
		Kind string `json:"kind"`
	}
	sarifLocation struct {
		ID       int `json:"id,omitempty"`
		Physical struct {
			Artifact struct {
				URI  string `json:"uri"`
				Base string `json:"uriBaseId,omitempty"`
			} `json:"artifactLocation"`
			Region struct {
				Line int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
		Message sarifText `json:"message,omitzero"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)

// plainText keeps a viewer from reading brackets as a link, or braces as a placeholder.
var plainText = strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func (fs *Files) writeSARIF(subcommand string, all []Finding) error {
	if fs.sarif == "" {
		return nil
	}
	run := sarifRun{Results: []sarifResult{}}
	rules := []sarifRule{}
	for _, f := range all {
		result := fs.result(f)
		rule := sarifRule{result.Rule, sarifText{f.Kind}}
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
		run.Results = append(run.Results, result)
	}
	run.Tool.Driver.Name, run.Tool.Driver.Rules = "synchronized "+subcommand, rules
	text, err := json.MarshalIndent(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(fs.sarif, append(text, '\n'), 0o666)
}

func (fs *Files) result(f Finding) sarifResult {
	r := sarifResult{
		Rule: strings.ReplaceAll(f.Kind, " ", "-"), Level: "warning",
		Message:      sarifText{plainText.Replace(fs.portable(f.Message))},
		Fingerprints: map[string]string{"synchronized/v1": f.ID},
	}
	if f.Fails {
		r.Level = "error"
	}
	if fs.Accepts(f.ID) {
		r.Suppressions = []sarifSuppression{{"external"}}
	}
	// A viewer can show only the repository's own files, so the first of those leads.
	lead := max(0, slices.IndexFunc(f.Sites, func(s Site) bool {
		_, inRoot := fs.relative(s)
		return inRoot
	}))
	for i, s := range f.Sites {
		var l sarifLocation
		name, inRoot := fs.relative(s)
		l.Physical.Artifact.URI = (&url.URL{Path: name}).String()
		if inRoot {
			l.Physical.Artifact.Base = "%SRCROOT%"
		}
		l.Physical.Region.Line = max(s.Line, 1)
		l.Message.Text = plainText.Replace(fs.portable(s.Note))
		if i == lead {
			r.Locations = []sarifLocation{l}
		} else {
			l.ID = len(r.Related) + 1
			r.Related = append(r.Related, l)
		}
	}
	return r
}
