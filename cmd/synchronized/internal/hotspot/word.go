// Package hotspot reads and decodes the mark words of HotSpot in JDK 8 to 25.
//
// A word is a header, or an address above two lock bits. The headers, most
// significant field first, with widths for 64 and 32 bits:
//
//	biased, to JDK 17  thread:54/23  epoch:2     unused:1/0  age:4  1           01
//	to JDK 23          unused:25/0   hash:31/25  unused:1/0  age:4  0           lock:2
//	from JDK 24        unused:22/0   hash:31/25  unused:4/0  age:4  self-fwd:1  lock:2
//	compact            class:22      hash:31     unused:4    age:4  self-fwd:1  lock:2
//
// What the word is, by its lock bits and the JVM's [Locking]:
//
//	              Stack        Lightweight  Table
//	01 unlocked   header       header       header
//	00 locked     lock record  header       header
//	10 inflated   monitor      monitor      header
//	11 marked     a forwarding address in each
package hotspot

import (
	"fmt"
	"strings"
)

// A Word is a mark word and its width.
type Word struct {
	Value uint64
	Bits  int // 32 or 64
}

// A Field is a run of bits in a Word.
type Field struct {
	Name      string
	High, Low int // bit numbers, inclusive
	Value     string
}

// A Decoding is what a Word says.
type Decoding struct {
	State  string
	Fields []Field // most significant first; together they cover the word
	Doubt  string  // why that JVM wouldn't write such a word; usually empty
}

// Summary is d in a few words: its state, and the fields that differ between layouts.
func (d Decoding) Summary() string {
	summary, _, _ := strings.Cut(d.State, " (")
	for _, f := range d.Fields {
		if f.Name == "class" || f.Name == "hash" && f.Value != noHash {
			summary += ", " + f.Name + " " + f.Value
		}
	}
	return summary
}

// The two lowest bits.
const (
	locked   = 0b00
	unlocked = 0b01
	inflated = 0b10
	marked   = 0b11
)

// thirdBit says biased up to JDK 17, and self-forwarded from JDK 24.
const thirdBit = 1 << 2

const (
	noHash        = "none yet"
	selfForwarded = "self-forwarded (the garbage collector failed to move it)"
)

// String returns w in hexadecimal, at its full width.
func (w Word) String() string { return fmt.Sprintf("0x%0*x", w.Bits/4, w.Value) }

// Decode splits w into its fields.
func (w Word) Decode(l Layout) Decoding {
	var d Decoding
	switch lock := w.Value & 0b11; {
	case lock == marked:
		d = w.displaced("marked (by the garbage collector)", "forwarded to", 2)
	case lock == unlocked && l.JDK > LastBiased:
		d = w.header("unlocked (no thread holds it)", l)
	case lock == unlocked && w.Value&thirdBit == 0:
		d = w.header("unlocked (not biasable)", l)
	case lock == unlocked:
		d = w.biased()
	case lock == inflated && l.Locking == Table:
		d = w.header("inflated (the monitor is in a table, and knows the owner)", l)
	case lock == inflated:
		d = w.locked("inflated (owner, hash and age are in the monitor)", "monitor", l)
	case lock == locked && l.Locking != Stack:
		d = w.header("fast-locked (the owner lists the object on its lock stack)", l)
	case w.Value == 0:
		d.State = "inflating (a thin lock is getting its monitor)"
		d.Fields = []Field{w.number("unused", w.Bits-1, 2)}
	default:
		d = w.locked("thin (locked on a thread's stack; hash and age are in the lock record)", "lock record", l)
	}
	lock := fmt.Sprintf("%02b", w.Value&0b11)
	if w.Value&0b11 == marked {
		lock += " (GC mark)"
	}
	d.Fields = append(d.Fields, Field{"lock", 1, 0, lock})
	return d
}

// displaced decodes a word that is a pointer from bit low up.
func (w Word) displaced(state, name string, low int) Decoding {
	d := Decoding{State: state, Fields: []Field{w.pointer(name, low)}}
	if top := w.Value >> 56; top != 0 && top != 0xff {
		d.Doubt = "this is not a likely address; if the digits are little-endian bytes, put spaces between them"
	}
	return d
}

// locked decodes a word that points to its monitor or lock record. The collector sets
// the self-forwarding bit in any word, and leaves the rest as it was.
func (w Word) locked(state, name string, l Layout) Decoding {
	if l.JDK < firstCompact || w.Value&thirdBit == 0 {
		return w.displaced(state, name, 2)
	}
	d := w.displaced(selfForwarded, name, 3)
	d.Fields = append(d.Fields, w.number("self-fwd", 2, 2))
	return d
}

// biased decodes a word whose lowest bits are 101, up to JDK 17.
func (w Word) biased() Decoding {
	d := Decoding{State: "biased (the word doesn't say whether the thread is inside)"}
	epoch := 7 + w.gap(Layout{JDK: LastBiased})
	if w.Value>>(epoch+2) == 0 {
		d.State = "biasable (not yet biased to a thread)"
	}
	d.Fields = []Field{w.pointer("thread", epoch+2), w.number("epoch", epoch+1, epoch)}
	d.Fields = append(d.Fields, w.lowFields(epoch, "bias bit")...)
	return d
}

// header decodes a word that has room for the hash.
func (w Word) header(state string, l Layout) Decoding {
	d := Decoding{State: state}
	low := 7 + w.gap(l)
	above := min(low+31, w.Bits)
	switch top := w.Value >> above; {
	case l.Compact:
		d.Fields = []Field{{"class", w.Bits - 1, above, fmt.Sprintf("%#x", top)}}
		if top == 0 {
			d.Doubt = "a compact header has a class pointer above the hash, and this word has none"
		}
	case above < w.Bits:
		d.Fields = []Field{w.number("unused", w.Bits-1, above)}
		if top != 0 {
			d.Doubt = "this layout leaves the bits above the hash zero; the word may come from another JDK, have a compact header, or include a class pointer"
		}
	}
	hash := Field{"hash", above - 1, low, noHash}
	if h := w.bits(hash.High, hash.Low); h != 0 {
		hash.Value = fmt.Sprintf("%#x (%[1]d)", h)
	}
	third, unused := "unused", w.bits(low-1, 7)
	switch {
	case l.JDK <= LastBiased:
		third = "bias bit"
	case l.JDK >= firstCompact:
		third = "self-fwd"
		if w.Value&thirdBit != 0 {
			d.State = selfForwarded
		}
	default:
		unused |= w.Value & thirdBit
	}
	if unused != 0 && d.Doubt == "" {
		d.Doubt = "this layout leaves the unused bits zero; the word may come from another JDK"
	}
	d.Fields = append(append(d.Fields, hash), w.lowFields(low, third)...)
	return d
}

// gap is the number of unused bits above the age.
func (w Word) gap(l Layout) int {
	switch {
	case w.Bits == 32:
		return 0
	case l.JDK < firstCompact:
		return 1
	}
	return 4
}

// lowFields are a header's fields from just under bit above, down to the lock bits.
func (w Word) lowFields(above int, third string) (fields []Field) {
	if above > 7 {
		fields = append(fields, w.number("unused", above-1, 7))
	}
	return append(fields, w.number("age", 6, 3), w.number(third, 2, 2))
}

func (w Word) bits(high, low int) uint64 { return w.Value >> low & (1<<(high-low+1) - 1) }

func (w Word) number(name string, high, low int) Field {
	return Field{name, high, low, fmt.Sprint(w.bits(high, low))}
}

// pointer is the field from bit low up. The address is aligned, not shifted.
func (w Word) pointer(name string, low int) Field {
	f := Field{name, w.Bits - 1, low, "none"}
	if address := w.Value >> low << low; address != 0 {
		f.Value = Word{address, w.Bits}.String()
	}
	return f
}
