package hotspot

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	// The mark word's row in the table that recent versions of JOL print.
	jolMark = regexp.MustCompile(`\(object header: mark\)\s+(\S+)`)
	// Older versions print the header as rows of four bytes, each after its offset.
	jolRow = regexp.MustCompile(`(?:(\d+)\s+4\s+)?\(object header\)\s+((?:[0-9a-f]{2}\s+){3}[0-9a-f]{2})`)
	// JOL follows a value with other forms of it, in parentheses.
	jolRemark = regexp.MustCompile(`\((?:[^()]|\([^()]*\))*\)`)
)

// Parse reads a mark word: a number, its bytes in little-endian order, or the
// rows that JOL prints for an object's header. If text could mean another
// number too, note says how it was read.
//
// bits is 32 or 64. If it is 0, eight hexadecimal digits, 32 binary ones or four
// bytes make a 32-bit word, and anything else a 64-bit one.
func Parse(text string, bits int) (w Word, note string, err error) {
	// A table that is copied from a web page has no-break spaces, which \s doesn't match.
	text, err = fromTable(strings.Join(strings.Fields(strings.ToLower(text)), " "), bits)
	if err != nil {
		return Word{}, "", err
	}
	groups := strings.FieldsFunc(jolRemark.ReplaceAllString(text, " "), func(r rune) bool {
		return unicode.IsSpace(r) || r == ',' || r == '\ufeff'
	})
	switch len(groups) {
	case 0:
		return Word{}, "", errors.New("no mark word given")
	case 1:
		return fromNumber(groups[0], bits)
	}
	w, err = fromBytes(groups, bits)
	return w, "", err
}

var errSeveral = errors.New("the text holds several objects' headers; give one at a time")

// fromTable returns the part of JOL's table that is the mark word. It returns
// any other text as it is.
func fromTable(text string, bits int) (string, error) {
	if marks := jolMark.FindAllStringSubmatch(text, 2); len(marks) > 1 {
		return "", errSeveral
	} else if len(marks) == 1 {
		return marks[0][1], nil
	}
	rows := jolRow.FindAllStringSubmatch(text, -1)
	if rows == nil {
		return text, nil
	}
	var bytes string
	for i, row := range rows {
		switch offset, want := row[1], strconv.Itoa(4*i); {
		case offset == "0" && i > 0:
			return "", errSeveral
		case offset != "" && offset != want:
			return "", fmt.Errorf("the header's row at offset %s is missing", want)
		case i < cmp.Or(bits, 64)/32:
			bytes += row[2] + " "
		}
	}
	return bytes, nil
}

func fromBytes(bytes []string, bits int) (Word, error) {
	var digits string
	for _, group := range bytes {
		b := strings.TrimPrefix(group, "0x")
		switch {
		case len(group) == 8 && only(group, binaryDigits):
			return Word{}, errors.New("bytes in binary are printed in both orders; join them into one number, with the lock bits last")
		case !only(b, hexDigits):
			return Word{}, fmt.Errorf("%.40q is not hexadecimal", group)
		case len(b) != 2:
			return Word{}, fmt.Errorf("%.40q is not a byte; give one number, or bytes of two digits each", b)
		}
		digits = b + digits
	}
	switch n := len(bytes); {
	case bits != 0 && n != bits/8:
		return Word{}, fmt.Errorf("got %d bytes; a %d-bit mark word is the first %d of the header", n, bits, bits/8)
	case n != 4 && n != 8:
		return Word{}, fmt.Errorf("got %d bytes; the mark word is the first 8 of the header, or 4 on a 32-bit JVM", n)
	}
	return fromDigits(digits, 16, 8*len(bytes))
}
