// Package source takes the library's source from the root package, which
// exports nothing for it, to the command.
//
// A variable or a function value would put the files in every program. But the
// linker drops an unexported method that nothing calls, with all that it refers
// to, even from a program that finds methods by reflection. So the only way to
// the files is such a method, and only [Files] calls it.
package source

import "embed"

// A Holder is a type whose zero value has the files.
type Holder interface{ Files() embed.FS }

type offer[H Holder] struct{}

func (offer[H]) files() embed.FS {
	var holder H
	return holder.Files()
}

var offered interface{ files() embed.FS }

// Offer says where the files are. The root package calls it as it starts.
func Offer[H Holder]() { offered = offer[H]{} }

// Files returns the library's directories, tests and all.
func Files() embed.FS { return offered.files() }
