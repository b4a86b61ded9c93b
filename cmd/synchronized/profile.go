package main

import (
	"bytes"
	"compress/gzip"
	varint "encoding/binary"
	"errors"
	"os"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
)

// writeProfile writes one lock profile of all the tests.
func (r *run) writeProfile(samples []judge.Sample) error {
	if r.profile == "" {
		return nil
	}
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, err := w.Write(encodeProfile(samples))
	return errors.Join(err, w.Close(), os.WriteFile(r.profile, file.Bytes(), 0o666))
}

// A message is a protocol buffer. The numbers of its fields are those of pprof's profile.proto.
type message []byte

func (m message) number(field, n uint64) message {
	return varint.AppendUvarint(varint.AppendUvarint(m, field<<3), n)
}

func (m message) bytes(field uint64, b []byte) message {
	return append(varint.AppendUvarint(varint.AppendUvarint(m, field<<3|2), uint64(len(b))), b...)
}

func encodeProfile(samples []judge.Sample) (profile message) {
	const sampleTypes, sampleList, locations, functions, stringTable, defaultType = 1, 2, 4, 5, 6, 14
	var tables message
	indexes, lines := map[string]uint64{}, map[judge.Frame]uint64{}
	text := func(s string) uint64 {
		if _, ok := indexes[s]; !ok {
			indexes[s], tables = uint64(len(indexes)), tables.bytes(stringTable, []byte(s))
		}
		return indexes[s]
	}
	location := func(f judge.Frame) uint64 {
		if lines[f] == 0 {
			id := uint64(len(lines) + 1)
			function := message{}.number(1, id).number(2, text(f.Function)).number(4, text(f.File))
			line := message{}.number(1, id).number(2, uint64(f.Line))
			lines[f], tables = id, tables.bytes(functions, function).bytes(locations, message{}.number(1, id).bytes(4, line))
		}
		return lines[f]
	}
	text("")
	for _, t := range [][2]string{{"contentions", "count"}, {"delay", "nanoseconds"}, {"holds", "count"}, {"held", "nanoseconds"}} {
		profile = profile.bytes(sampleTypes, message{}.number(1, text(t[0])).number(2, text(t[1])))
	}
	for _, s := range samples {
		var sample message
		for _, f := range s.Stack {
			sample = sample.number(1, location(f))
		}
		for _, value := range s.Values {
			sample = sample.number(2, value)
		}
		profile = profile.bytes(sampleList, sample.bytes(3, message{}.number(1, text("lock")).number(2, text(s.Lock))))
	}
	profile = profile.number(defaultType, text("delay"))
	return append(profile, tables...)
}
