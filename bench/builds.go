package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// This file runs the rows in other builds of this program.

var (
	against = flag.String("against", "", "compare our side of each row with the library at this `commit`, in place of the peer")
	pause   = flag.String("pause", "", "make the processor's pause instruction `long` (four times its length) or short (a quarter)")
	serving = flag.Bool("serve", false, "run the trials that standard input names, for -against")
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func write(name, text string) string {
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		log.Fatal(err)
	}
	return name
}

// leaves returns the rows that have trials of their own, in an order that every build shares.
func leaves(rows []row) (all []*row) {
	for i := range rows {
		if rows[i].ours != nil {
			all = append(all, &rows[i])
		}
		all = append(all, leaves(rows[i].parts)...)
	}
	return all
}

// serve is the other end of compareWithCommit.
func serve(rows []row) {
	all := leaves(rows)
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		var leaf, n int
		scan(requests.Text(), &leaf, &n)
		c := run(all[leaf].ours, n)
		fmt.Println(c.time, c.cpu)
	}
}

// compareWithCommit builds this program on the library at commit, in dir, and makes that
// build's side of each row the peer. The other process is idle while this one measures.
func compareWithCommit(rows []row, commit, dir string) (stop io.Closer) {
	archive := filepath.Join(dir, "library.tar")
	output("git", "-C", "..", "archive", "-o", archive, commit)
	output("tar", "-xf", archive, "-C", dir)
	modFile := write(filepath.Join(dir, "bench.mod"), string(must(os.ReadFile("go.mod"))))
	write(filepath.Join(dir, "bench.sum"), string(must(os.ReadFile("go.sum"))))
	output("go", "mod", "edit", "-replace", "github.com/go-synchronized/synchronized="+dir, modFile)
	program := filepath.Join(dir, "bench.exe")
	output("go", "build", "-mod=mod", "-modfile", modFile, "-o", program, ".")

	cmd := exec.Command(program, "-serve", "-scale", fmt.Sprint(*scale), "-seed", fmt.Sprint(*seed), "-steps", fmt.Sprint(hundredNanos()))
	cmd.Stderr = os.Stderr
	requests, answers := must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		log.Fatal(err)
	}
	for leaf, r := range leaves(rows) {
		r.theirs = func(n int) (c cost) {
			fmt.Fprintln(requests, leaf, n)
			scan(must(answers.ReadString('\n')), &c.time, &c.cpu)
			return c
		}
	}
	retarget(rows, commit)
	return requests
}

// retarget has each row that had a target stay within a tenth of the commit.
func retarget(rows []row, commit string) {
	for i := range rows {
		r := &rows[i]
		if r.elsewhere != nil {
			continue // It still has its own peer.
		}
		if r.target != 0 {
			r.target = 1.10
		}
		if r.cpuTarget != 0 {
			r.cpuTarget = 1.10
		}
		r.peer, r.targetFor = commit, nil
		retarget(r.parts, commit)
	}
}

// rerunWithPause runs this program again, built with a pause of another length. That
// stands in for other processors.
func rerunWithPause(length, dir string) {
	replacement, ok := map[string]string{
		"long":  "PAUSE; PAUSE; PAUSE; PAUSE",
		"short": "TESTQ $3, AX; JNE 2(PC); PAUSE",
	}[strings.ToLower(strings.TrimSpace(length))]
	if !ok {
		log.Fatalf("-pause is %q; want long or short", length)
	}
	file := must(filepath.Abs("../internal/sys/tuned_amd64.s"))
	before, after, found := strings.Cut(string(must(os.ReadFile(file))), "PAUSE")
	if !found {
		log.Fatalf("%s has no PAUSE", file)
	}
	patched := write(filepath.Join(dir, "tuned_amd64.s"), before+replacement+after)
	overlay := write(filepath.Join(dir, "overlay.json"), string(must(json.Marshal(map[string]map[string]string{"Replace": {file: patched}}))))
	fmt.Print(output("go", slices.Concat([]string{"run", "-overlay", overlay, "."}, os.Args[1:], []string{"-pause="})...))
}
