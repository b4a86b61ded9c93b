package judge

import (
	"encoding/binary"
	"time"
)

// A decoder reads the fields of a record. Past the end of what has arrived, it is short and gives zeros.
type decoder struct {
	rest   []byte
	short  bool
	stacks *stacks
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.rest, d.short = nil, true
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) flag() bool { return d.number() != 0 }

func (d *decoder) duration() time.Duration { return time.Duration(d.number()) }

func (d *decoder) text() string {
	size := d.number()
	if size > uint64(len(d.rest)) {
		d.rest, d.short = nil, true
		return ""
	}
	text := string(d.rest[:size])
	d.rest = d.rest[size:]
	return text
}

func (d *decoder) stack() *stack { return d.stacks.get(d.number()) }

func (d *decoder) use() use {
	return use{id: d.number(), place: d.number(), flags: d.number(), stack: d.stack()}
}
