package settings

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

var cases = []struct {
	text    string
	want    Settings
	problem string
}{
	{text: " , ,"},
	{text: "bias=0", want: Settings{NoBias: true}},
	{text: "check=1,stall=1m30s,reportonly=1", want: Settings{Diagnostics: Diagnostics{Check: true, StallAfter: 90 * time.Second, ReportOnly: true}}},
	{text: "Stalls=1 profile=true", want: Settings{Diagnostics: Diagnostics{Stalls: true, Profile: true}}},
	{text: "stalls=5s", problem: "want stalls=on or stalls=off"},
	{text: " Check = TRUE ,\tSTALL=20MS\r\n", want: Settings{Diagnostics: Diagnostics{Check: true, StallAfter: 20 * time.Millisecond}}},
	{text: "check=1,check=0"},
	{"check=1,check=maybe", Settings{Diagnostics: Diagnostics{Check: true}}, `"check=maybe" in SYNCHRONIZED: want check=on or check=off`},
	{text: "bias=0 bias"},
	{text: "stall", problem: "with its unit"},
	{text: "stalls=1,stalls=OFF", want: Settings{Diagnostics: Diagnostics{NoStalls: true}}},
	{text: `"check=on"`, want: Settings{Diagnostics: Diagnostics{Check: true}}},
	{text: `check='yes'; stall="2 s";`, want: Settings{Diagnostics: Diagnostics{Check: true, StallAfter: 2 * time.Second}}},
	{text: "“check=1 stalls”", want: Settings{Diagnostics: Diagnostics{Check: true, Stalls: true}}},
	{"check=1 please", Settings{Diagnostics: Diagnostics{Check: true}}, `"please" in SYNCHRONIZED: want name=value`},
	{text: "check off", problem: `"check off" in SYNCHRONIZED: want name=value`},
	{text: "1", problem: "want name=value"},
	{text: "stall=5", problem: "with its unit"},
	{text: "stall=-1s", problem: "above zero"},
	{text: "stall=0", problem: "above zero"},
	{text: "check=1 stall=2s", want: Settings{Diagnostics: Diagnostics{Check: true, StallAfter: 2 * time.Second}}},
	{text: "bias = 0\ncheck =1  stall= 2s", want: Settings{NoBias: true, Diagnostics: Diagnostics{Check: true, StallAfter: 2 * time.Second}}},
	{text: "stall=1m 30s bias=0", want: Settings{NoBias: true, Diagnostics: Diagnostics{StallAfter: 90 * time.Second}}},
	{"check= bias=0", Settings{NoBias: true}, "want check=on or check=off"},
	{text: "check=1;bias=0", want: Settings{NoBias: true, Diagnostics: Diagnostics{Check: true}}},
	{"chek=1,bias=0", Settings{NoBias: true}, `"chek=1" in SYNCHRONIZED: want name=value, where the names are`},
}

func TestParse(t *testing.T) {
	for _, c := range cases {
		got, problems := Parse(c.text)
		if got != c.want || len(problems) != min(len(c.problem), 1) || !strings.Contains(fmt.Sprint(problems), c.problem) {
			t.Errorf("Parse(%q) = %+v, %v; want %+v, %q", c.text, got, problems, c.want, c.problem)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range cases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, problems := Parse(text)
		if got.StallAfter < 0 {
			t.Errorf("the stall time is %v", got.StallAfter)
		}
		// What can't be read is named, on one line, and changes nothing.
		var good []string
		for _, pair := range split(text) {
			if _, bad := Parse(pair); bad == nil {
				good = append(good, pair)
			} else if strings.Contains(bad[0].Error(), "\n") {
				t.Errorf("the message has a line break: %q", bad[0])
			}
		}
		if want, _ := Parse(strings.Join(good, ",")); got != want || len(good)+len(problems) != len(split(text)) {
			t.Errorf("got %+v and %v, but the good pairs alone give %+v", got, problems, want)
		}
	})
}
