// Package hotspot reads and decodes the mark words of HotSpot in JDK 8 to 17.
//
// The layouts, most significant field first, with widths for 64 and 32 bits:
//
//	unlocked  unused:25/0  hash:31/25      unused:1/0  age:4  0  01
//	biased    thread:54/23 epoch:2         unused:1/0  age:4  1  01
//	thin      lock record:62/30                                  00
//	inflated  monitor:62/30                                      10
//	marked    forwarding pointer:62/30                           11
package hotspot

import "fmt"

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
	Doubt  string  // why these JVMs wouldn't write such a word; usually empty
}

// The two lowest bits.
const (
	thin     = 0b00
	unlocked = 0b01
	inflated = 0b10
	marked   = 0b11
)

const biasBit = 1 << 2

// String returns w in hexadecimal, at its full width.
func (w Word) String() string { return fmt.Sprintf("0x%0*x", w.Bits/4, w.Value) }

// Decode splits w into its fields.
func (w Word) Decode() Decoding {
	var d Decoding
	switch lock := w.Value & 0b11; {
	case w.Value == 0:
		d.State = "inflating (a thin lock is getting its monitor)"
		d.Fields = []Field{w.number("unused", w.Bits-1, 2)}
	case lock == thin:
		d = w.displaced("thin (locked on a thread's stack; hash and age are in the lock record)", "lock record")
	case lock == inflated:
		d = w.displaced("inflated (owner, hash and age are in the monitor)", "monitor")
	case lock == marked:
		d = w.displaced("marked (by the garbage collector)", "forwarded to")
	case lock == unlocked:
		d = w.header()
	}
	lock := fmt.Sprintf("%02b", w.Value&0b11)
	if w.Value&0b11 == marked {
		lock += " (GC mark)"
	}
	d.Fields = append(d.Fields, Field{"lock", 1, 0, lock})
	return d
}

// displaced decodes a word that is a pointer above its lock bits.
func (w Word) displaced(state, name string) Decoding {
	d := Decoding{State: state, Fields: []Field{w.pointer(name, 2)}}
	if top := w.Value >> 56; top != 0 && top != 0xff {
		d.Doubt = "this is not a likely address; if the digits are little-endian bytes, put spaces between them"
	}
	return d
}

// header decodes a word whose lock bits are 01.
func (w Word) header() Decoding {
	var d Decoding
	low, hashBits := 7, 25 // low is where the hash or the epoch starts
	if w.Bits == 64 {
		low, hashBits = 8, 31
	}
	if w.Value&biasBit != 0 {
		d.State = "biased (the word doesn't say whether the thread is inside)"
		if w.Value>>(low+2) == 0 {
			d.State = "biasable (not yet biased to a thread)"
		}
		d.Fields = []Field{w.pointer("thread", low+2), w.number("epoch", low+1, low)}
	} else {
		d.State = "unlocked (not biasable)"
		above := low + hashBits
		if above < w.Bits {
			d.Fields = []Field{w.number("unused", w.Bits-1, above)}
			if w.Value>>above != 0 {
				d.Doubt = "JDK 8 to 17 leave the bits above the hash zero; the word may come from a later JDK, or include a class pointer"
			}
		}
		hash := Field{"hash", above - 1, low, "none yet"}
		if h := w.bits(hash.High, hash.Low); h != 0 {
			hash.Value = fmt.Sprintf("%#x (%[1]d)", h)
		}
		d.Fields = append(d.Fields, hash)
	}
	if w.Bits == 64 {
		d.Fields = append(d.Fields, w.number("unused", 7, 7))
	}
	d.Fields = append(d.Fields, w.number("age", 6, 3), w.number("bias bit", 2, 2))
	return d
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
