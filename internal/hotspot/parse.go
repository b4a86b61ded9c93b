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

// Parse reads a mark word: a hexadecimal number, its bytes in little-endian
// order, or the rows that JOL prints for an object's header.
//
// bits is 32 or 64. If it is 0, eight digits or four bytes make a 32-bit word,
// and anything else a 64-bit one.
func Parse(text string, bits int) (Word, error) {
	// A table that is copied from a web page has no-break spaces, which \s doesn't match.
	text, err := fromTable(strings.Join(strings.Fields(strings.ToLower(text)), " "), bits)
	if err != nil {
		return Word{}, err
	}
	groups := strings.FieldsFunc(jolRemark.ReplaceAllString(text, " "), func(r rune) bool {
		return unicode.IsSpace(r) || r == ',' || r == '\ufeff'
	})
	for i, group := range groups {
		groups[i] = strings.ReplaceAll(strings.TrimPrefix(group, "0x"), "_", "")
		if groups[i] == "" || strings.Trim(groups[i], "0123456789abcdef") != "" {
			return Word{}, fmt.Errorf("%.40q is not hexadecimal", group)
		}
	}
	switch len(groups) {
	case 0:
		return Word{}, errors.New("no mark word given")
	case 1:
		return fromDigits(groups[0], bits)
	}
	return fromBytes(groups, bits)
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

func fromDigits(digits string, bits int) (Word, error) {
	if bits == 0 && len(digits) == 8 {
		bits = 32
	}
	bits = cmp.Or(bits, 64)
	value, err := strconv.ParseUint(digits, 16, bits)
	if err != nil {
		return Word{}, fmt.Errorf("0x%.40s doesn't fit in %d bits", digits, bits)
	}
	return Word{value, bits}, nil
}

func fromBytes(bytes []string, bits int) (Word, error) {
	var digits string
	for _, b := range bytes {
		if len(b) != 2 {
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
	return fromDigits(digits, bits)
}
