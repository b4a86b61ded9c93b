package names

import (
	"reflect"
	"strconv"
	"strings"
)

// maxText is how many bytes of a name or a key are shown.
const maxText = 100

func head(s string) (shown, more string) {
	if len(s) <= maxText {
		return s, ""
	}
	end := 0
	for i := range s {
		if i > maxText {
			break
		}
		end = i
	}
	return s[:end], "..."
}

// Cut returns s, or its beginning if it is long.
func Cut(s string) string {
	shown, more := head(s)
	return shown + more
}

// Quote returns the user's text as a Go string literal, cut if it is long.
func Quote(s string) string {
	shown, more := head(s)
	return strconv.Quote(shown) + more
}

// Key writes out a comparable value, cut if it is long. Unlike package fmt it
// calls no method and follows no pointer: a String method may lock or panic, and
// what a pointer leads to may be guarded by the very lock that is being named.
func Key(key any) string {
	var b strings.Builder
	writeKey(&b, reflect.ValueOf(key))
	return b.String()
}

func writeKey(b *strings.Builder, v reflect.Value) {
	switch {
	case !v.IsValid():
		b.WriteString("nil")
	case v.CanInt():
		b.WriteString(strconv.FormatInt(v.Int(), 10))
	case v.CanUint():
		b.WriteString(strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		b.WriteString(strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()))
	case v.CanComplex():
		b.WriteString(strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits()))
	case v.Kind() == reflect.Bool:
		b.WriteString(strconv.FormatBool(v.Bool()))
	case v.Kind() == reflect.String:
		b.WriteString(Quote(v.String()))
	case v.Kind() == reflect.Interface:
		writeKey(b, v.Elem())
	case v.Kind() == reflect.Struct:
		writeParts(b, v.NumField(), v.Field)
	case v.Kind() == reflect.Array:
		writeParts(b, v.Len(), v.Index)
	default:
		b.WriteString("(" + Cut(v.Type().String()) + ")(0x" + strconv.FormatUint(uint64(v.Pointer()), 16) + ")")
	}
}

func writeParts(b *strings.Builder, n int, part func(int) reflect.Value) {
	b.WriteByte('{')
	for i := range n {
		if i > 0 {
			b.WriteByte(' ')
		}
		if b.Len() > maxText {
			b.WriteString("...")
			break
		}
		writeKey(b, part(i))
	}
	b.WriteByte('}')
}
