package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/story"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
)

// reduceFor is about how long the reduction of a schedule may take.
const reduceFor = 10 * time.Second

// rerun returns two runs of a failed trial's seed: of its test alone, if that fails in the
// same way, and else of all the tests.
func (s *search) rerun(failed *trial) (first, again *trial, err error) {
	first = failed
	if what := failed.failure; what.test != "" {
		alone, err := s.try(plan{seed: failed.seed, only: s.patternFor(what.test)})
		if err != nil {
			return nil, nil, err
		}
		if alone.repeats(what) {
			first = alone
		}
	}
	again, err = s.try(first.plan)
	return first, again, err
}

// explain returns the story of a failed trial, and says how to replay it.
func (s *search) explain(failed, first, again *trial) (string, error) {
	what, pkg := failed.failure, s.packageIn(failed)
	subject := pkg
	if what.test != "" {
		subject = what.test + " of " + pkg
	}
	head := fmt.Sprintf("synchronized test: %s %s under -sync.seed=%d, schedule %d of %d.\n", subject, what.how, failed.seed, failed.seed-s.seed+1, s.shake)

	only := first.only
	line := "\t" + s.replayLine(failed.seed, only, pkg) + "\n"
	escapes := strings.Join(first.schedule.Escapes, "; ")
	switch {
	case !again.repeats(what) || again.schedule.Hash != first.schedule.Hash:
		why := cmp.Or(escapes, strings.Join(again.schedule.Escapes, "; "), "it depends on something outside the process, such as a file or an address in memory")
		return head + "A second run of that seed went another way, so it may not replay: " + why + ". To try it:\n" + line, nil
	case escapes != "":
		return head + "A second run failed in the same way, but it may not replay: " + escapes + ". To try it:\n" + line, nil
	}
	text, err := s.tell(first, what)
	verdict := "A second run took the same steps. This replays it:\n"
	if only == "" && what.test != "" && len(failed.processes[0].Tests) > 1 {
		verdict = "A second run took the same steps. It needs the tests before it, and this replays it:\n"
	}
	return text + head + verdict + line, err
}

// patternFor returns a -run that picks one top-level test, and of its subtests those that the user has picked.
func (s *search) patternFor(test string) string {
	pattern := "^" + regexp.QuoteMeta(test) + "$"
	if _, subtests, ok := strings.Cut(s.args.values["run"], "/"); ok && !strings.Contains(s.args.values["run"], "|") {
		pattern += "/" + subtests
	}
	return pattern
}

func (s *search) replayLine(seed uint64, only, pkg string) string {
	words := []string{"synchronized", "test"}
	if s.chdir != "" {
		words = append(words, "-C", s.chdir)
	}
	words = slices.Concat(words, []string{fmt.Sprint("-sync.seed=", seed)}, s.repeated)
	without, packages := []string{"json"}, []string{pkg}
	if only != "" {
		words, without = append(words, "-run", only), append(without, "run")
	}
	if !s.tests(pkg) || pkg == "command-line-arguments" {
		packages = s.args.packages
	}
	words = append(words, s.args.line(packages, without...)...)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// plainWord matches what a shell reads as it stands.
var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// tell returns the story of a trial that replays, or nothing if it has none: an order of
// locks is wrong whatever the schedule.
func (s *search) tell(failed *trial, what failure) (string, error) {
	if what.how == hasReport {
		return "", nil
	}
	p := failed.plan
	p.trace = wire.TraceChoices
	traced, err := s.try(p)
	if err != nil {
		return "", err
	}
	p.trace, p.scripted, p.limit = 0, true, 3*failed.took+time.Second
	fails := func(choices []judge.Choice) bool {
		p.script = choices
		t, failure := s.try(p)
		err = cmp.Or(err, failure)
		return failure == nil && t.repeats(what)
	}
	end := time.Now().Add(reduceFor)
	all := traced.schedule.Choices
	p.script = story.Reduce(all, fails, func() bool { return err == nil && time.Now().Before(end) })
	if err != nil {
		return "", err
	}
	p.trace, p.limit, p.scripted = wire.TraceSteps, 0, len(p.script) < len(all)
	told, err := s.try(p)
	if err != nil || !told.repeats(what) {
		return "", err
	}
	text, switches := story.Tell(told.schedule.Steps, told.schedule.Stuck, s.quote)
	if text == "" {
		return "", nil
	}
	if switches == 0 {
		return "How it happens, with no goroutine held back:\n" + text + "\n", nil
	}
	noun := "switches"
	if switches == 1 {
		noun = "switch"
	}
	return fmt.Sprintf("How it happens, reduced to %d forced %s:\n%s\n", switches, noun, text), nil
}

// quote returns the place of a line, and its code.
func (s *search) quote(f judge.Frame) (place, code string) {
	site := s.sites([]judge.Frame{f})[0]
	return fmt.Sprint(filepath.Base(site.File), ":", site.Line), fmt.Sprintf("%.60s", s.code(site))
}
