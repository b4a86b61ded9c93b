//go:build explore

package lock

import (
	_ "embed"
	"sync"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// This file stands in for tuned.go. It has the explorer interpret the assembly,
// and must say what each name in that means.

//go:embed tuned_amd64.s
var assemblySource string

var assembly func() *explore.Program

func init() {
	assembly = sync.OnceValue(func() *explore.Program {
		p, err := explore.Assemble("tuned_amd64.s", assemblySource, symbols())
		must(err)
		return p
	})
}

func lockFast(l *Lock)             { callAssembly("lockFast", l, nil) }
func grabFast(l *Lock) bool        { return callAssembly("grabFast", l, nil)[1].N != 0 }
func pairFast(l *Lock, _ bool)     { callAssembly("pairFast", l, nil) }
func enterFast(l *Lock, r *record) { callAssembly("enterFast", l, r) }
func exitFast(l *Lock, r *record)  { callAssembly("exitFast", l, r) }

func callAssembly(name string, l *Lock, r *record) explore.Frame {
	return assembly().Call(name, explore.Frame{{P: unsafe.Pointer(l)}, {P: unsafe.Pointer(r)}})
}

var idOffset uint64

func useAssembly(on bool) {
	idOffset = 0
	if on {
		idOffset = 8
	}
}

func symbols() explore.Symbols {
	type location = explore.Location
	jump := func(to func(*Lock, *record)) func(explore.Frame) {
		return func(f explore.Frame) { to((*Lock)(f[0].P), (*record)(f[1].P)) }
	}
	return explore.Symbols{
		Consts: map[string]uint64{
			"const_biased": biased, "const_careful": careful, "const_entering": entering, "const_used": used,
			"const_oneHold": oneHold, "const_holdsMask": holdsMask, "const_ownerShift": ownerShift,
			"const_wake": wake, "const_passing": passing, "const_closed": closed,
			"const_classed": classed, "const_unbiasable": unbiasable, "const_fair": fair,
			"const_PairTaken": PairTaken, "const_gateCount": gateCount, "const_gateOpen": gateOpen,
			"const_samplerCount": samplerCount, "const_samplePeriod": samplePeriod, "samplers_barriers": 8,
		},
		Fields: map[string]func(unsafe.Pointer) location{
			"Lock_word":      func(p unsafe.Pointer) location { return (*Lock)(p).word.Word() },
			"Lock_record":    func(p unsafe.Pointer) location { return (*Lock)(p).record.Word() },
			"Lock__size":     func(p unsafe.Pointer) location { return (*sys.Uint64)(unsafe.Add(p, unsafe.Sizeof(Lock{}))).Word() },
			"record_signal":  func(p unsafe.Pointer) location { return (*record)(p).signal.Word() },
			"record_holds":   func(p unsafe.Pointer) location { return (*record)(p).holds.Word() },
			"record_limit":   func(p unsafe.Pointer) location { return (*record)(p).limit.Word() },
			"const_bargesAt": func(p unsafe.Pointer) location { return &(*record)(p).queue.Get().patience.barges },
			"record_favoured": func(p unsafe.Pointer) location {
				return explore.ReadOnly(func() uint64 { return uint64((*record)(p).favoured.Get()) })
			},
			"record_biasOf": func(p unsafe.Pointer) location {
				return explore.ReadOnly(func() uint64 { return uint64((*record)(p).biasOf.Get()) })
			},
		},
		Globals: map[string]location{"idOffset": explore.ReadOnly(func() uint64 { return idOffset })},
		Arrays: map[string]explore.Array{
			"gates":       array(gateCount, 8, func(i uint64) location { return gates[i].Word() }),
			"allSamplers": array(samplerCount*sys.CacheLine/8, 8, sampler),
		},
		G: func(offset uint64) location {
			if offset != idOffset {
				return nil
			}
			return explore.ReadOnly(func() uint64 { return uint64(sys.Self()) })
		},
		Funcs: map[string]func(explore.Frame){
			"LockSlow":  func(f explore.Frame) { LockSlow((*Lock)(f[0].P)) },
			"pairSlow":  func(f explore.Frame) { pairSlow((*Lock)(f[0].P), f[1].N != 0) },
			"enterSlow": jump(enterSlow), "exitSlow": jump(exitSlow), "exitReleased": jump(exitReleased),
		},
	}
}

// sampler returns word i of allSamplers, or nil if the assembly has no business there.
func sampler(i uint64) explore.Location {
	const words = sys.CacheLine / 8
	return [words]explore.Location{&allSamplers[i/words].entries, &allSamplers[i/words].barriers}[i%words]
}

// array lets the assembly use the first word of each of n elements.
func array(n, size uint64, first func(i uint64) explore.Location) explore.Array {
	return func(offset uint64) explore.Location {
		if offset%size != 0 || offset/size >= n {
			return nil
		}
		return first(offset / size)
	}
}
