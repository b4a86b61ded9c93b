package profile

import (
	"compress/gzip"
	"encoding/binary"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
)

// The format is a gzipped protocol buffer, which profile.proto in github.com/google/pprof
// defines. These are the numbers of the fields of its Profile. The fields of the other
// messages are written in order, from 1.
const (
	sampleTypeField  = 1
	sampleField      = 2
	mappingField     = 3
	locationField    = 4
	functionField    = 5
	stringField      = 6
	timeField        = 9
	durationField    = 10
	periodTypeField  = 11
	periodField      = 12
	commentField     = 13
	defaultTypeField = 14
)

var sampleTypes = [len(values{})]struct{ name, unit string }{
	contentions: {"contentions", "count"},
	delay:       {"delay", "nanoseconds"},
	holds:       {"holds", "count"},
	held:        {"held", "nanoseconds"},
}

// A message is a protocol buffer, as far as it has been written.
type message []byte

func (m message) number(field, n int64) message {
	return binary.AppendUvarint(binary.AppendUvarint(m, uint64(field<<3)), uint64(n))
}

func (m message) bytes(field int64, b []byte) message {
	return append(binary.AppendUvarint(binary.AppendUvarint(m, uint64(field<<3|2)), uint64(len(b))), b...)
}

// numbers returns a message whose first fields are these.
func numbers(fields ...int64) (m message) {
	for i, n := range fields {
		m = m.number(int64(i+1), n)
	}
	return m
}

// An encoder writes each string, function and line once, and refers to it by number.
type encoder struct {
	out       message
	strings   map[string]int64
	functions map[[2]string]int64
	locations map[line]int64
}

type line struct {
	function, file string
	number         int
}

// put takes a message that has been made, since making one can add to e.out.
func (e *encoder) put(field int64, m []byte) { e.out = e.out.bytes(field, m) }
func (e *encoder) putNumber(field, n int64)  { e.out = e.out.number(field, n) }

func (e *encoder) string(s string) int64 {
	id, ok := e.strings[s]
	if !ok {
		id = int64(len(e.strings))
		e.strings[s] = id
		e.put(stringField, []byte(s))
	}
	return id
}

func (e *encoder) function(name, file string) int64 {
	key := [2]string{name, file}
	if e.functions[key] == 0 {
		e.functions[key] = int64(len(e.functions) + 1)
		e.put(functionField, numbers(e.functions[key], e.string(name), e.string(name), e.string(file)))
	}
	return e.functions[key]
}

// The one mapping says that the functions and lines are there, so that pprof looks
// for no binary.
const mappingID, hasFunctions, hasFiles, hasLines, hasInlined = 1, 7, 8, 9, 10

func (e *encoder) location(f stack.Frame) int64 {
	key := line{f.Function, f.File, f.Line}
	if e.locations[key] == 0 {
		e.locations[key] = int64(len(e.locations) + 1)
		e.put(locationField, numbers(e.locations[key], mappingID, 0).bytes(4, numbers(e.function(f.Function, f.File), int64(f.Line))))
	}
	return e.locations[key]
}

// A heading is what tells one written sample from another.
type heading struct {
	trace            stack.LongTrace
	lock, class, key string
}

func (e *encoder) sample(h heading, frames []stack.Frame, v values) {
	var m message
	for _, f := range frames {
		m = m.number(1, e.location(f))
	}
	for _, n := range v {
		m = m.number(2, n)
	}
	for _, label := range [...][2]string{{"lock", h.lock}, {"class", h.class}, {"key", h.key}} {
		if label[1] != "" {
			m = m.bytes(3, numbers(e.string(label[0]), e.string(label[1])))
		}
	}
	e.put(sampleField, m)
}

// plain reports whether text can be shown as it is. pprof puts labels in terminals,
// graphs and pages, and splits them at "\n".
func plain(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == '"' || r == '\\' })
}

func headingOf(s sample) heading {
	h := heading{s.trace, names.Cut(s.lock.Type), names.Cut(s.lock.Class), s.lock.Key}
	if !plain(h.class) {
		h.class = names.Quote(s.lock.Class)
	}
	// A string needs its quotes only if it could be taken for something else.
	if key, err := strconv.Unquote(h.key); err == nil && key != "" && key != otherKeys && plain(key) {
		h.key = key
	}
	return h
}

// Write writes the profile, which is empty if none has been collected.
func Write(w io.Writer) error { return Checkpoint{}.WriteSince(w) }

// WriteSince writes what has been added to the profile since c.
func (c Checkpoint) WriteSince(w io.Writer) error {
	e := &encoder{strings: map[string]int64{}, functions: map[[2]string]int64{}, locations: map[line]int64{}}
	e.string("")
	for _, t := range sampleTypes {
		e.put(sampleTypeField, numbers(e.string(t.name), e.string(t.unit)))
	}
	e.putNumber(defaultTypeField, e.string(sampleTypes[delay].name))
	e.put(periodTypeField, numbers(e.string(sampleTypes[contentions].name), e.string(sampleTypes[contentions].unit)))
	e.putNumber(periodField, 1)
	e.put(mappingField, numbers(mappingID).number(hasFunctions, 1).number(hasFiles, 1).number(hasLines, 1).number(hasInlined, 1))
	if s := current.Load(); s == nil {
		e.putNumber(commentField, e.string("The lock profile is off. Set SYNCHRONIZED=profile=1, or Diagnostics.Profile."))
	} else {
		began, sums := c.since(s)
		e.putNumber(timeField, began.UnixNano())
		e.putNumber(durationField, int64(max(time.Since(began), 0)))
		e.samples(sums)
	}
	zipped := gzip.NewWriter(w)
	if _, err := zipped.Write(e.out); err != nil {
		return err
	}
	return zipped.Close()
}

func (e *encoder) samples(sums map[heading]values) {
	frames := map[stack.LongTrace][]stack.Frame{}
	for h, v := range sums {
		if frames[h.trace] == nil {
			frames[h.trace] = h.trace.Frames()
			if frames[h.trace] == nil {
				frames[h.trace] = []stack.Frame{{Function: "(other stacks)"}}
			}
		}
		e.sample(h, frames[h.trace], v)
	}
}
