package main

import (
	"fmt"
	"log"
)

// testAll runs each project's tests with the swap. Where they fail it runs them
// with sync too, to show whether the swap is the cause.
func testAll(dir string, chosen []project) error {
	fmt.Println("| Project | Its tests with the swap |\n| --- | --- |")
	failures := 0
	for _, p := range chosen {
		ours, theirs := variant{p, dir, swapped}, variant{p, dir, standard}
		for _, v := range []variant{ours, theirs} {
			if err := v.copy(); err != nil {
				return err
			}
		}
		verdict := "pass"
		if !ours.passes() {
			failures++
			verdict = "FAIL, and fail with sync too"
			if theirs.passes() {
				verdict = "FAIL, but pass with sync"
			}
		}
		fmt.Printf("| %s | %s |\n", p.name, verdict)
	}
	if failures > 0 {
		return fmt.Errorf("the tests of %d of %d projects failed", failures, len(chosen))
	}
	return nil
}

func (v variant) passes() bool {
	_, err := output(v.dir(), "go", "test", "-count=1", "-vet=off", "-skip="+v.skip, v.module+"/...")
	if err != nil {
		log.Printf("%s with %s: %v", v.name, v.side, err)
	}
	return err == nil
}
