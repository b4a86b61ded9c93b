package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/findings"
)

const optionPrefix = "sync."

// options are the flags of test, run and build that are the command's own.
type options struct {
	strict  bool
	shake   int    // how many schedules; 0 for a run under Go's own scheduler
	seed    uint64 // the first
	lag     time.Duration
	profile string
	files   findings.Files
	// repeated are those that the command line of a replay must have too.
	repeated []string
}

// parse reads the flags that [parseGoArgs] has set apart.
func (o *options) parse(verb string, g goArgs) error {
	flags := flag.NewFlagSet(verb, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	o.files.Flags(flags)
	findings.FileFlag(flags, "sync.profile", &o.profile)
	flags.BoolVar(&o.strict, "sync.strict", false, "")
	flags.Func("sync.shake", "", func(value string) (err error) {
		o.shake, err = strconv.Atoi(strings.TrimSpace(value))
		if err != nil || o.shake < 1 {
			return errors.New("want a number of schedules, 1 or more")
		}
		return nil
	})
	o.seed = uint64(rand.Uint32())
	flags.Func("sync.seed", "", func(value string) (err error) {
		o.seed, err = strconv.ParseUint(strings.TrimSpace(value), 10, 64)
		if err != nil {
			return errors.New("want the number that a run with -sync.shake printed")
		}
		o.shake = max(o.shake, 1)
		return nil
	})
	flags.Func("sync.lag", "", func(value string) (err error) {
		o.lag, err = time.ParseDuration(strings.ToLower(strings.TrimSpace(value)))
		if err != nil || o.lag < 0 {
			return errors.New("want a time with its unit, such as 10ms")
		}
		return nil
	})
	flags.Func("sync.deps", "", func(string) error { return errors.New("every dependency is checked now, so leave this flag out") })
	if err := flags.Parse(g.options); err != nil {
		return err
	}
	for args := g.options; len(args) > 0; {
		name, _, words, _ := cutFlag(args)
		if name == "sync.strict" || name == "sync.lag" || name == "sync.baseline" {
			o.repeated = append(o.repeated, args[:words]...)
		}
		args = args[max(words, 1):]
	}
	var given []string
	flags.Visit(func(f *flag.Flag) { given = append(given, f.Name) })
	return o.refuseMisfits(verb, g, given)
}

func (o *options) refuseMisfits(verb string, g goArgs, given []string) error {
	for _, name := range given {
		switch {
		case verb != "test" && slices.Contains([]string{"sync.shake", "sync.seed", "sync.lag", "sync.profile"}, name):
			return fmt.Errorf("-%s is only for synchronized test", name)
		case !g.runs(verb):
			return fmt.Errorf("-%s would do nothing, since this command line runs nothing", name)
		case name == "sync.lag" && o.shake == 0:
			return errors.New("-sync.lag needs -sync.shake or -sync.seed")
		}
	}
	if o.shake > 0 && (g.has("bench") || g.has("fuzz")) {
		return errors.New("-bench and -fuzz need the real clock, which a seeded schedule doesn't have")
	}
	for _, name := range []string{"o", "work", "cpuprofile", "memprofile", "blockprofile", "mutexprofile"} {
		if o.shake > 0 && g.has(name) {
			return fmt.Errorf("-%s would keep a binary whose crypto/rand is predictable; leave it out, or leave out -sync.shake and -sync.seed", name)
		}
	}
	return nil
}
