// Real runs public libraries' own benchmarks with package sync and with this
// library's in its place, and prints a table of ratios. Only a project's own
// imports are swapped, not those of its dependencies, and checks are off.
//
// In bench/:
//
//	go run ./real                  # build, then measure
//	go run ./real -dir D -build    # only build, into the folder D
//	go run ./real -dir D -measure  # only measure what is in D
//	go run ./real -test            # run the projects' own tests with the swap
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

var (
	only        = flag.String("run", "", "use only the projects whose names match this `regexp`")
	reps        = flag.Int("reps", 3, "interleaved repetitions of each benchmark in each layout")
	slice       = flag.Duration("time", 60*time.Millisecond, "rough length of one repetition")
	keep        = flag.String("dir", "", "keep the copies and binaries in this `folder`, not a temporary one")
	buildOnly   = flag.Bool("build", false, "build into -dir, and do not measure")
	measureOnly = flag.Bool("measure", false, "measure the binaries in -dir, and do not build")
	testOnly    = flag.Bool("test", false, "run the projects' own tests, not their benchmarks")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; choose projects with -run", flag.Arg(0))
	case *reps < 1 || *slice <= 0:
		return errors.New("-reps and -time must be positive")
	case *buildOnly && *measureOnly, *testOnly && (*buildOnly || *measureOnly):
		return errors.New("give only one of -build, -measure and -test")
	case *keep == "" && (*buildOnly || *measureOnly):
		return errors.New("-build and -measure need -dir")
	}
	chosen, err := choose(*only)
	if err != nil {
		return err
	}
	dir, err := filepath.Abs(*keep)
	if *keep == "" {
		dir, err = os.MkdirTemp("", "real")
		defer os.RemoveAll(dir)
	}
	if err != nil {
		return err
	}

	if *testOnly {
		return testAll(dir, chosen)
	}
	if !*measureOnly {
		for _, p := range chosen {
			log.Printf("building %s", p.name)
			if err := errors.Join(variant{p, dir, standard}.build(), variant{p, dir, swapped}.build()); err != nil {
				return err
			}
		}
	}
	if *buildOnly {
		return nil
	}
	return measureAll(dir, chosen)
}

func choose(pattern string) ([]project, error) {
	filter, err := regexp.Compile("(?i)" + pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	chosen := slices.DeleteFunc(slices.Clone(projects), func(p project) bool { return !filter.MatchString(p.name) })
	if len(chosen) == 0 {
		var names []string
		for _, p := range projects {
			names = append(names, p.name)
		}
		return nil, fmt.Errorf("-run %q matches none of %v", pattern, names)
	}
	return chosen, nil
}
