package main

import (
	"fmt"
	"html"
	"regexp"
	"strings"
)

// bars are the rows that the picture shows, all against package sync. A pattern
// that matches several shows the worst.
var bars = []struct{ label, rows string }{
	{"Mutex in a method, one goroutine", `^20 Mutex`},
	{"Monitor in a method, one goroutine", `^20 Monitor`},
	{"Mutex, contended", `^5 Mutex, contended`},
	{"Mutex, contended, with work outside", `^5 Mutex, with work`},
	{"Mutex, two goroutines that seldom meet", `^5 Mutex, .*seldom`},
	{"Guarded.Do", `^18 `},
	{"Do on a plain pointer", `^7 Do on plain`},
	{"RWMutex, parallel reads", `^12 .*sync\.RWMutex$`},
	{"RWMutex, worst mix of reads and writes", `^13 RWMutex, (uncontended|\d+ goroutines,)`},
	{"Monitor, bounded queue", `^8 Monitor, queue`},
	{"Cond, ping-pong", `^8 Cond, ping`},
	{"Monitor, ping-pong", `^8 Monitor, ping`},
}

// ratios has each row that has been measured, by its case, work and peer.
var ratios = map[string]float64{}

// chart draws them as SVG.
func chart() (string, error) {
	const left, top, step, unit, width = 270, 44, 22, 150, 760
	var b strings.Builder
	bottom := top + step*len(bars)
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="white"/>
<text x="10" y="20" font-weight="bold">Our time divided by package sync's: shorter is faster</text>
`, width, bottom+24)
	for i, bar := range bars {
		worst, pattern := 0.0, regexp.MustCompile(bar.rows)
		for row, ratio := range ratios {
			if pattern.MatchString(row) {
				worst = max(worst, ratio)
			}
		}
		if worst == 0 {
			return "", fmt.Errorf("no row for %q was run", bar.label)
		}
		colour, length, y := "#2f6fb0", min(int(worst*unit), width-left-50), top+i*step
		if worst > 1 {
			colour = "#d0662a"
		}
		fmt.Fprintf(&b, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%d" height="15" fill="%s"/>`+
			`<text x="%d" y="%[2]d">%.2[9]f</text>`+"\n",
			left-8, y+12, html.EscapeString(bar.label), left, y, length, colour, max(left+length, left+unit)+6, worst)
	}
	fmt.Fprintf(&b, `<path d="M%d %dV%d" stroke="black" stroke-dasharray="3 3"/><text x="%[1]d" y="%[4]d" text-anchor="middle">sync</text>
</svg>
`, left+unit, top-8, bottom, bottom+15)
	return b.String(), nil
}
