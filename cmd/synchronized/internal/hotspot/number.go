package hotspot

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

const (
	binaryDigits  = "01"
	decimalDigits = "0123456789"
	hexDigits     = "0123456789abcdef"
	maxHexDigits  = 16
)

func only(text, digits string) bool { return text != "" && strings.Trim(text, digits) == "" }

// fromNumber reads one number in lower case. It is hexadecimal unless its
// prefix, sign, suffix or length says otherwise.
func fromNumber(text string, bits int) (w Word, note string, err error) {
	digits, long := strings.CutSuffix(strings.ReplaceAll(text, "_", ""), "l")
	if long {
		bits = cmp.Or(bits, 64)
	}
	bare, base := true, 16
	switch {
	case strings.HasPrefix(digits, "0x"):
		digits, bare = digits[2:], false
	case strings.HasPrefix(digits, "0b") && only(digits[2:], binaryDigits):
		if len(digits) == 8 || len(digits) == maxHexDigits {
			note = fmt.Sprintf("read as binary; if it is hexadecimal, give 0x%s", digits)
		}
		digits, base = digits[2:], 2
	case only(digits, binaryDigits) && len(digits) > maxHexDigits && !long:
		base = 2
	case only(digits, decimalDigits) && long && digits[0] == '0' && len(digits) > 1:
		return w, "", fmt.Errorf("%.40q is octal in Java; put 0x or 0b before it, or drop the leading zeros", text)
	case only(digits, decimalDigits) && (long || len(digits) > maxHexDigits && digits[0] != '0'),
		strings.HasPrefix(digits, "-") && only(digits[1:], decimalDigits):
		base = 10
	}
	if base == 16 && !only(digits, hexDigits) {
		return w, "", fmt.Errorf("%.40q is not hexadecimal, decimal or binary", text)
	}
	if bits == 0 && (base == 16 && len(digits) == 8 || base == 2 && len(digits) == 32) {
		bits = 32
	}
	if base == 16 && bare {
		note = otherBases(digits)
	}
	w, err = fromDigits(digits, base, cmp.Or(bits, 64))
	return w, note, err
}

// otherBases says how to give digits, which were read as hexadecimal, in the
// other bases in which they would be a different number.
func otherBases(digits string) (note string) {
	if len(strings.TrimLeft(digits, "0")) < 2 {
		return ""
	}
	if only(digits, decimalDigits) && digits[0] != '0' {
		note += fmt.Sprintf("; if it is decimal, give %sL", digits)
	}
	if only(digits, binaryDigits) {
		note += fmt.Sprintf("; if it is binary, give 0b%s", digits)
	}
	if note == "" {
		return ""
	}
	return "read as hexadecimal" + note
}

// fromDigits takes a negative number too, since Java's integers are signed.
func fromDigits(digits string, base, bits int) (Word, error) {
	value, err := strconv.ParseUint(digits, base, bits)
	if digits[0] == '-' {
		var signed int64
		signed, err = strconv.ParseInt(digits, base, bits)
		value = uint64(signed) << (64 - bits) >> (64 - bits)
	}
	if err != nil {
		return Word{}, fmt.Errorf("%.70s, in base %d, doesn't fit in %d bits", digits, base, bits)
	}
	return Word{value, bits}, nil
}
