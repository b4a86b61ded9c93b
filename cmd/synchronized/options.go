package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const optionPrefix = "sync."

// options are the command's own flags.
type options struct {
	strict                    bool
	shake                     int // how many runs; 0 for one that is not disturbed
	seed                      *uint64
	deps                      []string
	report, baseline, profile string
}

// parseOptions reads the flags that [parseGoArgs] has set apart.
func parseOptions(verb string, g goArgs) (o options, err error) {
	flags := flag.NewFlagSet(verb, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	file := func(name *string) func(string) error {
		return func(value string) error {
			if *name = value; value == "" {
				return errors.New("want a file's name")
			}
			return nil
		}
	}
	flags.BoolVar(&o.strict, "sync.strict", false, "")
	flags.Func("sync.report", "", file(&o.report))
	flags.Func("sync.baseline", "", file(&o.baseline))
	flags.Func("sync.profile", "", file(&o.profile))
	flags.Func("sync.shake", "", func(value string) (err error) {
		if o.shake, err = strconv.Atoi(strings.TrimSpace(value)); err != nil || o.shake < 1 {
			return errors.New("want a number of runs, 1 or more")
		}
		return nil
	})
	flags.Func("sync.seed", "", func(value string) error {
		seed, err := strconv.ParseUint(strings.TrimSpace(value), 10, 64)
		if o.seed = &seed; err != nil {
			return errors.New("want the number that a run with -sync.shake printed")
		}
		return nil
	})
	flags.Func("sync.deps", "", func(value string) error {
		patterns := strings.Fields(strings.ReplaceAll(value, ",", " "))
		if len(patterns) == 0 {
			return errors.New("want all, or a pattern such as example.com/store/... for a module and all below it")
		}
		for _, pattern := range patterns {
			if strings.EqualFold(pattern, "all") {
				pattern = "all"
			}
			o.deps = append(o.deps, strings.TrimSuffix(pattern, "/"))
		}
		return nil
	})
	if err := flags.Parse(g.options); err != nil {
		return o, err
	}
	flags.Visit(func(f *flag.Flag) {
		switch forTests := f.Name == "sync.shake" || f.Name == "sync.seed" || f.Name == "sync.profile"; {
		case forTests && verb != "test":
			err = fmt.Errorf("-%s is only for synchronized test", f.Name)
		case f.Name != "sync.deps" && !g.runs(verb):
			err = fmt.Errorf("-%s would do nothing, since this command line runs nothing", f.Name)
		}
	})
	if o.seed != nil {
		o.shake = max(o.shake, 1)
	}
	return o, err
}
