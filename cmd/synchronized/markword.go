package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-synchronized/synchronized/internal/hotspot"
)

const markwordHelp = `Usage: synchronized markword [-32 | -64] WORD

Markword decodes the mark word of a Java object, as HotSpot lays it out in
JDK 8 to 17. WORD is one of:

  0x00007f3a5c01a805        a hexadecimal number, with or without 0x
  05 a8 01 5c 3a 7f 00 00   its bytes in little-endian order, as JOL prints them
  -                         either of those, or JOL's table, on standard input

Eight digits or four bytes are read as a 32-bit word, and anything else as a
64-bit one, unless -32 or -64 says otherwise.

The exit status is 0, or 2 if WORD can't be read.
`

// maxPaste bounds standard input. JOL's table for a large class is far smaller.
const maxPaste = 1 << 20

func runMarkword(args []string) int {
	bits, text := 0, []string{}
	for _, arg := range args {
		switch {
		case arg == "-32" || arg == "--32":
			bits = 32
		case arg == "-64" || arg == "--64":
			bits = 64
		case isHelpFlag(arg):
			fmt.Print(markwordHelp)
			return exitOK
		case arg == "-":
			paste, err := io.ReadAll(io.LimitReader(os.Stdin, maxPaste+1))
			if err == nil && len(paste) > maxPaste {
				err = errors.New("standard input is longer than 1 MiB; give one object's header")
			}
			if err != nil {
				return usageError("markword", err)
			}
			text = append(text, string(paste))
		case strings.HasPrefix(arg, "-"):
			return usageError("markword", fmt.Errorf("unknown flag %q", arg))
		default:
			text = append(text, arg)
		}
	}
	word, err := hotspot.Parse(strings.Join(text, " "), bits)
	if err != nil {
		return usageError("markword", err)
	}

	d := word.Decode()
	fmt.Printf("mark word  %v (%d-bit)\nstate      %s\n\n", word, word.Bits, d.State)
	const row = "%-7s%-14s%s\n"
	fmt.Printf(row, "bits", "field", "value")
	for _, f := range d.Fields {
		span := fmt.Sprint(f.High)
		if f.Low != f.High {
			span += fmt.Sprint("-", f.Low)
		}
		fmt.Printf(row, span, f.Name, f.Value)
	}
	if d.Doubt != "" {
		fmt.Printf("\nnote: %s\n", d.Doubt)
	}
	if bits == 0 && word.Bits == 32 {
		fmt.Print("\nnote: read as 32 bits for its length; for a 64-bit JVM, give all 16 digits or 8 bytes\n")
	}
	return exitOK
}
