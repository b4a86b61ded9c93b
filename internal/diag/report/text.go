package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/stack"
)

// String returns the whole text: the title, the cause and then each party.
func (r *Report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "synchronized: %s\n%s\n", Titles[r.Kind], r.Cause)
	for _, p := range r.Parties {
		b.WriteByte('\n')
		p.write(&b, "", r.Kind == OrderInversion || r.Kind == RecursiveRead)
	}
	return b.String()
}

// write writes what p holds and wants, in the past tense if past is set.
func (p Party) write(b *strings.Builder, indent string, past bool) {
	b.WriteString(indent + p.Who())
	if p.State != "" {
		fmt.Fprintf(b, " [%s]", p.State)
	}
	if p.Victim {
		b.WriteString(", the victim")
	}
	b.WriteString(":\n")
	indent += "  "

	holds, wants := "holds", "waits for"
	if past {
		holds, wants = "held", "and then asked for"
	}
	if p.Reading {
		holds += " the read lock of"
	}
	if p.Holds != "" {
		what := holds + " " + p.Holds
		if p.Held > 0 {
			what += fmt.Sprintf(" (for at least %v)", Round(p.Held))
		}
		writeAt(b, indent, what, ", taken at", p.HeldAt)
	}
	switch {
	case p.Wants != "" && p.Waited > 0:
		writeAt(b, indent, fmt.Sprintf("has waited %v for %s", Round(p.Waited), p.Wants), " at", p.Stack)
	case p.Wants != "":
		writeAt(b, indent, wants+" "+p.Wants, " at", p.Stack)
	case p.State == Ended:
		b.WriteString(indent + "has ended without unlocking\n")
	case len(p.Stack) > 0:
		writeAt(b, indent, "is", " at", p.Stack)
	}
}

func writeAt(b *strings.Builder, indent, what, at string, frames []stack.Frame) {
	if len(frames) == 0 {
		at = ""
	}
	b.WriteString(indent + what + at + "\n")
	for _, f := range frames {
		fmt.Fprintf(b, "%s    %s\n%[1]s        %[3]s:%d\n", indent, f.Function, f.File, f.Line)
	}
}

// Who names the party's goroutines, or the first few of them.
func (p Party) Who() string {
	const most = 16
	n := len(p.Goroutines)
	if n <= 1 {
		return p.Name
	}
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(p.Goroutines[:min(n, most)]), "[]"), " ", ", ")
	if n > most {
		list += fmt.Sprintf(" and %d more", n-most)
	}
	return fmt.Sprintf("%d goroutines (%s)", n, list)
}

// Count returns "1 noun" or "n nouns".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Round drops the digits of d that tell nobody anything.
func Round(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}
