package main

import (
	"fmt"
	"math"
	"strings"
)

const line = "| %4v | %-72s | %-18s | %9v | %9v | %5v | %5v | %-14v | %-4s |\n"

func printHeader() {
	fmt.Printf(line, "Case", "Work", "Peer", "Ours, ns", "Peer, ns", "Ratio", "CPU", "Target", "")
	fmt.Printf(line, "---:", "---", "---", "---:", "---:", "---:", "---:", "---", "---")
}

func (r row) print(res result) {
	ratios[fmt.Sprint(r.number, " ", r.work, " ", r.peer)] = res.ratio
	work, cpu, verdict := r.work, "", ""
	if res.note != "" {
		work += " (" + res.note + ")"
	}
	if res.cpuRatio != 0 {
		cpu = fmt.Sprintf("%.2f", res.cpuRatio)
	}
	if r.targetFor != nil {
		r.target = r.targetFor(res)
	}
	var targets []string
	judge := func(format string, ratio, target float64) {
		if target == 0 {
			return
		}
		targets = append(targets, fmt.Sprintf(format, target))
		if math.Round(ratio*100) > math.Round(target*100) {
			verdict = "MISS"
		} else if verdict == "" {
			verdict = "met"
		}
	}
	judge("%.2f", res.ratio, r.target)
	judge("CPU %.2f", res.cpuRatio, r.cpuTarget)
	fmt.Printf(line, r.number, work, r.peer, fmt.Sprintf("%.1f", res.ours), fmt.Sprintf("%.1f", res.theirs),
		fmt.Sprintf("%.2f", res.ratio), cpu, strings.Join(targets, "; "), verdict)
}
