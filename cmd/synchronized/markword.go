package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/hotspot"
)

const markwordHelp = `Usage: synchronized markword [-jdk N] [-compact] [-locking MODE] [-32 | -64] WORD

Markword decodes the mark word of a Java object, as HotSpot lays it out in
JDK 8 to 25. WORD is one of:

  0x00007f3a5c01a805        a hexadecimal number, with or without 0x
  139888628443141L          a decimal number, with Java's L
  0b101                     a binary number
  05 a8 01 5c 3a 7f 00 00   its bytes in little-endian order, as JOL prints them
  -                         any of those, or JOL's table, on standard input

The flags describe the JVM that wrote it:

  -jdk N          its release. With none of these three flags, JDK 8 to 17 is
                  assumed, and the layouts that disagree are listed.
  -compact        it ran with -XX:+UseCompactObjectHeaders
  -locking MODE   stack (-XX:LockingMode=1), lightweight (-XX:LockingMode=2) or
                  table (-XX:+UseObjectMonitorTable), if not its default
  -32, -64        its width. The default is 32 for eight hexadecimal digits,
                  32 binary ones or four bytes, and otherwise 64.

The exit status is 0, or 2 if WORD or a flag can't be read.
`

// maxPaste bounds standard input. JOL's table for a large class is far smaller.
const maxPaste = 1 << 20

// markwordArgs is the command line. A zero field wasn't given.
type markwordArgs struct {
	text      []string
	bits, jdk int
	locking   hotspot.Locking
	compact   bool
	help      bool
}

// negativeWord leaves out the short numbers, which look like -32 and -64.
var negativeWord = regexp.MustCompile(`^-([\d_]{3,}|\d+[lL]$)`)

func parseMarkwordArgs(args []string) (a markwordArgs, err error) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, value, joined := strings.Cut(strings.ToLower(strings.TrimLeft(arg, "-")), "=")
		switch {
		case arg == "-":
			paste, err := io.ReadAll(io.LimitReader(os.Stdin, maxPaste+1))
			if err == nil && len(paste) > maxPaste {
				err = errors.New("standard input is longer than 1 MiB; give one object's header")
			}
			if err != nil {
				return a, err
			}
			a.text = append(a.text, string(paste))
		case !strings.HasPrefix(arg, "-") || negativeWord.MatchString(arg):
			a.text = append(a.text, arg)
		case isHelpFlag(arg):
			return markwordArgs{help: true}, nil
		case name == "32" && !joined:
			a.bits = 32
		case name == "64" && !joined:
			a.bits = 64
		case name == "compact" && !joined:
			a.compact = true
		case name == "jdk" || name == "locking":
			if !joined && i+1 < len(args) {
				i++
				value = strings.ToLower(args[i])
			}
			if value == "" {
				return a, fmt.Errorf("-%s needs a value", name)
			}
			if name == "locking" {
				a.locking = hotspot.Locking(value)
				continue
			}
			a.jdk, err = featureRelease(value)
			if err != nil {
				return a, err
			}
		default:
			return a, fmt.Errorf("unknown flag %q", arg)
		}
	}
	return a, nil
}

// javaVersion matches a version as java -version prints it, or as a download is named.
var javaVersion = regexp.MustCompile(`^\s*"?(?:jdk-?)?(?:1\.)?(\d+)(?:u\d+)?(?:[.+_-][\w.+-]*)?"?\s*$`)

// featureRelease reads 21, 21.0.2, 21+35, 25-ea, 8u472 or 1.8.0_472.
func featureRelease(version string) (int, error) {
	var feature string
	if match := javaVersion.FindStringSubmatch(version); match != nil {
		feature = match[1]
	}
	n, err := strconv.ParseUint(feature, 10, 8)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("-jdk wants a release such as 21, not %.40q", version)
	}
	return int(n), nil
}

func runMarkword(args []string) int {
	a, err := parseMarkwordArgs(args)
	if a.help {
		fmt.Print(markwordHelp)
	} else if err == nil {
		err = a.decode()
	}
	if err != nil {
		return usageError("markword", err)
	}
	return exitOK
}

func (a markwordArgs) decode() error {
	layout, name := hotspot.Defaults[0].Layout, hotspot.Defaults[0].Name+" (assumed; -jdk N chooses)"
	assumed := a.jdk == 0 && a.locking == "" && !a.compact
	if !assumed {
		var err error
		layout, err = hotspot.NewLayout(cmp.Or(a.jdk, hotspot.Latest), a.locking, a.compact)
		if err != nil {
			return err
		}
		name = layout.String()
	}
	if a.compact {
		if a.bits == 32 {
			return errors.New("a 32-bit JVM has no compact headers")
		}
		a.bits = 64
	}
	word, reading, err := hotspot.Parse(strings.Join(a.text, " "), a.bits)
	if err != nil {
		return err
	}

	d := word.Decode(layout)
	fmt.Printf("mark word  %v (%d-bit)\nstate      %s\nlayout     %s\n\n", word, word.Bits, d.State, name)
	printFields(d.Fields)
	if assumed {
		printOtherLayouts(word, d)
	}
	notes := []string{reading, d.Doubt}
	if a.bits == 0 && word.Bits == 32 {
		notes = append(notes, "read as 32 bits for its length; for a 64-bit JVM, give all 16 digits or 8 bytes")
	}
	if layout.JDK > hotspot.Latest {
		notes = append(notes, fmt.Sprintf("read as in JDK %d, the latest that is known; give -compact if the JVM has compact headers, even by default", hotspot.Latest))
	}
	for _, note := range notes {
		if note != "" {
			fmt.Printf("\nnote: %s\n", note)
		}
	}
	return nil
}

func printFields(fields []hotspot.Field) {
	const row = "%-7s%-14s%s\n"
	fmt.Printf(row, "bits", "field", "value")
	for _, f := range fields {
		span := fmt.Sprint(f.High)
		if f.Low != f.High {
			span += fmt.Sprint("-", f.Low)
		}
		fmt.Printf(row, span, f.Name, f.Value)
	}
}

// printOtherLayouts lists the JVMs that could have written word, and would have
// meant something else than d by it.
func printOtherLayouts(word hotspot.Word, d hotspot.Decoding) {
	heading := "\nin other layouts:\n"
	for _, l := range hotspot.Defaults[1:] {
		if other := word.Decode(l.Layout); other.Doubt == "" && (other.Summary() != d.Summary() || d.Doubt != "") {
			fmt.Printf("%s  %-17s%s\n", heading, l.Name, other.Summary())
			heading = ""
		}
	}
}
