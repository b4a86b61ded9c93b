package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// markword runs the command with stdin as its standard input.
func markword(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	cmd := exec.Command(binary, append([]string{"markword"}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	return finish(t, cmd)
}

// Each line of the files is a word from a JVM, and what Words.java knew of it.
func TestMarkwordOfRealJVMs(t *testing.T) {
	for _, name := range []string{"jdk8-amd64.txt", "jdk17-amd64.txt", "jdk17-i386.txt"} {
		text, err := os.ReadFile(filepath.Join("testdata", "markword", name))
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")[1:]
		if len(lines) != 15 {
			t.Errorf("%s has %d words, want 15", name, len(lines))
		}
		for _, line := range lines {
			facts := strings.Split(strings.TrimSpace(line), "; ")
			got := markword(t, "", facts[0])
			for _, fact := range facts[1:] {
				field, value, _ := strings.Cut(regexp.QuoteMeta(fact), "=")
				row := `(?m)^[\d-]+ +` + field + ` +` + value + `$`
				if field == "state" {
					row = `(?m)^state +` + value + ` \(`
				}
				if got.status != 0 || !regexp.MustCompile(row).MatchString(got.stdout) {
					t.Errorf("%s: %s: want %s, got status %d:\n%s%s", name, facts[0], fact, got.status, got.stdout, got.stderr)
				}
			}
		}
	}
}

func TestMarkwordAsPasted(t *testing.T) {
	const want = `mark word  0x0000006e2c634b31 (64-bit)
state      unlocked (not biasable)

bits   field         value
63-39  unused        0
38-8   hash          0x6e2c634b (1848402763)
7      unused        0
6-3    age           6
2      bias bit      0
1-0    lock          01
`
	for _, paste := range []string{
		"0x0000006e2c634b31",
		"0X6E2C634B31",
		" 6e2c634b31\r\n",
		"\ufeff0x0000_006e_2c63_4b31",
		"31 4b 63 2c 6e 00 00 00",
		"31 4B 63 2C\r\n6E 00 00 00\r\n",
		"0x31, 0x4b, 0x63, 0x2c, 0x6e, 0x00, 0x00, 0x00",
		"0x0000006e2c634b31 (hash: 0x6e2c634b; age: 6)",
		"31 4b 63 2c (00110001 01001011 01100011 00101100) (744704817)\n6e 00 00 00 (01101110 00000000 00000000 00000000) (110)",
		"0\u00a0\u00a08 (object\u00a0header: mark)\u00a0 0x0000006e2c634b31",
		"0 4\u00a0(object header)\u00a031 4b 63 2c\r\n4 4\u00a0(object\r\nheader)\u00a06e 00 00 00",
		`OFF  SZ   TYPE DESCRIPTION               VALUE
		   0   8        (object header: mark)     0x0000006e2c634b31 (hash: 0x6e2c634b; age: 6)
		   8   4        (object header: class)    0x00000d68`,
		`OFFSET  SIZE   TYPE DESCRIPTION      VALUE
		      0     4        (object header)  31 4b 63 2c (00110001 01001011 01100011 00101100) (744704817)
		      4     4        (object header)  6e 00 00 00 (01101110 00000000 00000000 00000000) (110)
		      8     4        (object header)  68 0d 00 00 (01101000 00001101 00000000 00000000) (3432)
		     12     4        (loss due to the next object alignment)`,
	} {
		for how, got := range map[string]outcome{
			"quoted":   markword(t, "", paste),
			"unquoted": markword(t, "", strings.Fields(paste)...),
			"piped":    markword(t, paste, "-"),
		} {
			if got != (outcome{stdout: want}) {
				t.Errorf("%q, %s: %+v", paste, how, got)
			}
		}
	}
}

func TestMarkwordWidthAndNotes(t *testing.T) {
	const header32 = "0 4 (object header) 81 a5 31 16 4 4 (object header) 68 0d 00 e5"
	for args, want := range map[string]string{
		"1631a581":                "0x1631a581 (32-bit)",
		"81 a5 31 16":             "note: read as 32 bits",
		"-64 1631a581":            "0x000000001631a581 (64-bit)",
		"5":                       "0x0000000000000005 (64-bit)",
		"5 -32":                   "0x00000005 (32-bit)",
		"-32 " + header32:         "0x1631a581 (32-bit)",
		header32:                  "note: JDK 8 to 17 leave the bits above the hash zero",
		"0":                       "inflating",
		"0500000000000000":        "put spaces between them",
		"03 00 00 00 00 00 00 00": "forwarded to  none",
	} {
		if got := markword(t, "", strings.Fields(args)...); got.status != 0 || !strings.Contains(got.stdout, want) {
			t.Errorf("%s: got %+v, want %q", args, got, want)
		}
	}
}

func TestMarkwordRefuses(t *testing.T) {
	for args, want := range map[string]string{
		"":                                "no mark word given",
		"-":                               "longer than 1 MiB",
		"-16 5":                           `unknown flag "-16"`,
		"0x":                              `"0x" is not hexadecimal`,
		"0x12g4":                          `"0x12g4" is not hexadecimal`,
		"10000000000000005":               "doesn't fit in 64 bits",
		"-32 100000005":                   "doesn't fit in 32 bits",
		"05 00 00":                        "got 3 bytes",
		"-64 05 00 00 00":                 "got 4 bytes",
		"00007f83 94019805":               "is not a byte",
		"4 4 (object header) 6e 00 00 00": "row at offset 0 is missing",
		"(object header: mark) 0x1 (object header: mark) 0x5":             "several objects",
		"0 4 (object header) 01 00 00 00 0 4 (object header) 05 00 00 00": "several objects",
	} {
		got := markword(t, strings.Repeat("0", maxPaste+1), strings.Fields(args)...)
		if got.status != 2 || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v, want status 2 and %q", args, got, want)
		}
	}
}
