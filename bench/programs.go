package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// This file has the comparisons that need other programs. It must be run from
// the module's folder.

func output(name string, args ...string) string {
	cmd := exec.Command(name, args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		log.Fatalf("%s: %v", cmd, err)
	}
	return string(out)
}

func scan(text string, into ...any) {
	if _, err := fmt.Sscan(text, into...); err != nil {
		log.Fatalf("reading %q: %v", text, err)
	}
}

// compareServers builds ./server with each library and runs the two in turn.
func compareServers(dir string) {
	programs := [2]string{filepath.Join(dir, "ours.exe"), filepath.Join(dir, "standard.exe")}
	output("go", "build", "-tags", "ours", "-o", programs[0], "./server")
	output("go", "build", "-o", programs[1], "./server")

	const line = "| %-36s | %12v | %12v | %5v | %9v | %9v | %5v | %8v |\n"
	fmt.Printf("\n"+line, "HTTP service", "Ours, req/s", "sync, req/s", "Ratio", "Ours, p99", "sync, p99", "Ratio", "Fences/s")
	fmt.Printf(line, "---", "---:", "---:", "---:", "---:", "---:", "---:", "---:")
	for _, streak := range []int{20, 4500, 70000} {
		var rate, p99, fences [2][]float64
		var rateRatios, p99Ratios []float64
		for rep := range *reps {
			for _, i := range []int{rep % 2, 1 - rep%2} {
				var r, p, f float64
				scan(output(programs[i], "-streak", fmt.Sprint(streak), "-time", (25**slice).String()), &r, &p, &f)
				rate[i], p99[i], fences[i] = append(rate[i], r), append(p99[i], p), append(fences[i], f)
			}
			rateRatios, p99Ratios = append(rateRatios, rate[0][rep]/rate[1][rep]), append(p99Ratios, p99[0][rep]/p99[1][rep])
		}
		median := func(format string, values []float64, unit float64) string {
			return fmt.Sprintf(format, quantile(values, 0.5)/unit)
		}
		fmt.Printf(line, fmt.Sprintf("a request's lock taken %d times", streak),
			median("%.0f", rate[0], 1), median("%.0f", rate[1], 1), median("%.2f", rateRatios, 1),
			median("%.1f ms", p99[0], 1e6), median("%.1f ms", p99[1], 1e6), median("%.2f", p99Ratios, 1),
			median("%.0f", fences[0], 1))
	}
}

// compareJava puts HotSpot's locks beside ours, if there is a JVM.
func compareJava() {
	if _, err := exec.LookPath("java"); err != nil {
		fmt.Println("\nThere is no java on the PATH, so HotSpot was not measured.")
		return
	}
	const line = "| %-38s | %12v | %13v | %13v |\n"
	fmt.Printf("\n"+line, "Lock and unlock, ns", "one thread", "2, contended", "8, contended")
	fmt.Printf(line, "---", "---:", "---:", "---:")
	show := func(name string, ns [3]float64) {
		fmt.Printf(line, name, fmt.Sprintf("%.1f", ns[0]), fmt.Sprintf("%.1f", ns[1]), fmt.Sprintf("%.1f", ns[2]))
	}
	for _, e := range []exclusive{exclusives[0], {name: "sync.Mutex", make: newStandard}} {
		var ns [3]float64
		for i, t := range []trial{alone(e.make), contended(2, 0, 0)(e.make), contended(8, 0, 0)(e.make)} {
			n, times := calibrate(t), make([]float64, *reps)
			for rep := range times {
				times[rep] = t(n).time
			}
			ns[i] = quantile(times, 0.5)
		}
		show(e.name, ns)
	}
	for _, j := range []struct{ name, lock, bias string }{
		{"Java synchronized, biased", "synchronized", "+"},
		{"Java synchronized", "synchronized", "-"},
		{"Java ReentrantLock", "reentrant", "-"},
	} {
		var ns [3]float64
		// The JIT must not merge one iteration's lock with the next's. Later
		// JVMs than 17 have no biased locking, and ignore the option.
		scan(output("java", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:-PrintWarnings", "-XX:"+j.bias+"UseBiasedLocking",
			"-XX:-EliminateLocks", "java/Locks.java", j.lock, fmt.Sprint(*reps)), &ns[0], &ns[1], &ns[2])
		show(j.name, ns)
	}
}
