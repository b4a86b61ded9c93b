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

// Each line of the files is a word from a JVM, and what Words.java or
// LaterWords.java knew of it.
func TestMarkwordOfRealJVMs(t *testing.T) {
	for name, flags := range map[string]string{
		"jdk8-amd64":              "-jdk 1.8.0_472",
		"jdk17-amd64":             "",
		"jdk17-i386":              "-jdk 17",
		"jdk20-amd64":             "-jdk 20",
		"jdk21-amd64":             "-jdk=21.0.10",
		"jdk21-amd64-lightweight": "-jdk 21 -locking lightweight",
		"jdk22-amd64":             "--jdk 22",
		"jdk23-amd64":             "-jdk 23",
		"jdk24-amd64":             "-jdk 24",
		"jdk24-amd64-compact":     "-jdk 24 -compact",
		"jdk25-amd64":             "-jdk 25",
		"jdk25-amd64-compact":     "-compact",
		"jdk25-amd64-stack":       "-JDK 25 -locking=Stack",
		"jdk25-amd64-table":       "-jdk 25 -locking table",
	} {
		text, err := os.ReadFile(filepath.Join("testdata", "markword", name+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")[1:]
		if len(lines) < 8 {
			t.Errorf("%s has only %d words", name, len(lines))
		}
		for _, line := range lines {
			facts := strings.Split(strings.TrimSpace(line), "; ")
			got := markword(t, "", append(strings.Fields(flags), facts[0])...)
			if strings.Contains(got.stdout, "another JDK") {
				t.Errorf("%s: a real word is doubted:\n%s", name, got.stdout)
			}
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

func TestMarkwordListsTheLayoutsThatDisagree(t *testing.T) {
	for args, want := range map[string]string{
		"0x1":                        "",
		"0x00007f83940f8bf3":         "",
		"-jdk 17 0x0000006b8b1b0801": "",
		"0x0000006b8b1b0801":         "  JDK 24 and 25    unlocked, hash 0xd716361 (225534817)\n",
		"0x0":                        "  JDK 23           fast-locked\n  JDK 24 and 25    fast-locked\n",
		"0x00172b746d66f801":         "  compact headers  unlocked, class 0x5ca, hash 0x6e8dacdf (1854778591)\n",
	} {
		got := markword(t, "", strings.Fields(args)...)
		_, others, _ := strings.Cut(got.stdout, "in other layouts:\n")
		others, _, _ = strings.Cut(others, "\nnote:")
		if got.status != 0 || others != want {
			t.Errorf("%s: got %+v, want the list %q", args, got, want)
		}
	}
}

func TestMarkwordAsPasted(t *testing.T) {
	const want = `mark word  0x0000006e2c634b31 (64-bit)
state      unlocked (not biasable)
layout     JDK 8 to 17 (assumed; -jdk N chooses)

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
		"0x6e2c634b31L",
		"473191107377L",
		"110111000101100011000110100101100110001",
		"0b110111000101100011000110100101100110001l",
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
		"1631a581":                          "0x1631a581 (32-bit)",
		"81 a5 31 16":                       "note: read as 32 bits",
		"-64 1631a581":                      "0x000000001631a581 (64-bit)",
		"5":                                 "0x0000000000000005 (64-bit)",
		"5 -32":                             "0x00000005 (32-bit)",
		"-32 " + header32:                   "0x1631a581 (32-bit)",
		header32:                            "note: this layout leaves the bits above the hash zero",
		"473191107377":                      "note: read as hexadecimal; if it is decimal, give 473191107377L\n",
		"00000101":                          "note: read as hexadecimal; if it is binary, give 0b00000101\n",
		"0b000101":                          "note: read as binary; if it is hexadecimal, give 0x0b000101\n",
		"72057594037927937":                 "0x0100000000000001 (64-bit)",
		"-compact -9223372036854775807":     "63-42  class         0x200000",
		"-32 -159298555":                    "0xf6814c05 (32-bit)",
		"0x1631a581L":                       "0x000000001631a581 (64-bit)",
		"11110110100000010100110000000101":  "0xf6814c05 (32-bit)",
		"-jdk 25 0x5":                       "state      self-forwarded",
		"-jdk 25 0x00007f83940fa106":        "state      self-forwarded",
		"-jdk 24 0x00007f83940fa106":        "63-3   monitor       0x00007f83940fa100\n2      self-fwd      1\n",
		"-jdk 23 0x00007f83940fa106":        "state      inflated",
		"-locking stack 0x00007f83940fa104": "state      self-forwarded",
		"-jdk 8u472 1":                      "JDK 8, ",
		"-jdk 1.8.0_472-b08 1":              "JDK 8, ",
		"-jdk 21+35 1":                      "JDK 21, ",
		"-jdk 25-ea 1":                      "JDK 25, ",
		`-jdk "17.0.2+8-LTS" 1`:             "JDK 17, ",
		"-jdk 21 0x5":                       "note: this layout leaves the unused bits zero",
		"-jdk 25 0x0017280000000001":        "have a compact header",
		"-compact 0x1":                      "this word has none",
		"-jdk 26 0x1":                       "note: read as in JDK 25",
		"0":                                 "inflating",
		"0500000000000000":                  "put spaces between them",
		"03 00 00 00 00 00 00 00":           "forwarded to  none",
	} {
		if got := markword(t, "", strings.Fields(args)...); got.status != 0 || !strings.Contains(got.stdout, want) {
			t.Errorf("%s: got %+v, want %q", args, got, want)
		}
	}
}

func TestMarkwordRefuses(t *testing.T) {
	for args, want := range map[string]string{
		"":                                    "no mark word given",
		"-":                                   "longer than 1 MiB",
		"-16 5":                               `unknown flag "-16"`,
		"5 -jdk":                              "-jdk needs a value",
		"-jdk 0x5":                            `a release such as 21, not "0x5"`,
		"-jdk 7 5":                            "earliest layout known is JDK 8's",
		"-jdk 23 -compact 5":                  "compact headers came in JDK 24",
		"-jdk 23 -locking table 5":            "monitor table came in JDK 24",
		"-jdk 17 -locking lightweight 5":      "lightweight locking came in JDK 21",
		"-locking fast 5":                     `unknown locking "fast"`,
		"-compact -locking stack 5":           "don't work with stack locking",
		"-compact -32 5":                      "32-bit JVM has no compact headers",
		"0101L":                               "octal",
		"18446744073709551616":                "in base 10, doesn't fit in 64 bits",
		"00000101 00000000 00000000 00000000": "printed in both orders",
		"0x":                                  `"0x" is not hexadecimal`,
		"0x12g4":                              `"0x12g4" is not hexadecimal`,
		"0x10000000000000005":                 "doesn't fit in 64 bits",
		"-32 100000005":                       "doesn't fit in 32 bits",
		"05 00 00":                            "got 3 bytes",
		"-64 05 00 00 00":                     "got 4 bytes",
		"00007f83 94019805":                   "is not a byte",
		"4 4 (object header) 6e 00 00 00":     "row at offset 0 is missing",
		"(object header: mark) 0x1 (object header: mark) 0x5":             "several objects",
		"0 4 (object header) 01 00 00 00 0 4 (object header) 05 00 00 00": "several objects",
	} {
		got := markword(t, strings.Repeat("0", maxPaste+1), strings.Fields(args)...)
		if got.status != 2 || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v, want status 2 and %q", args, got, want)
		}
	}
}
