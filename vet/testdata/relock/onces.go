package relock

import "sync"

// Each part of a Fountain closes once, and the last calls back the first.
type Fountain struct {
	once sync.Once
	pump *Pump
}

type Pump struct {
	once   sync.Once
	spigot *Spigot
}

type Spigot struct {
	once    sync.Once
	onClose func()
}

func NewFountain() *Fountain {
	f := &Fountain{pump: &Pump{spigot: &Spigot{}}}
	f.pump.spigot.onClose = f.Close
	return f
}

func (f *Fountain) Close() { f.once.Do(func() { f.pump.Close() }) } // want `f.once is entered again`
func (p *Pump) Close()     { p.once.Do(func() { p.spigot.Close() }) }
func (s *Spigot) Close()   { s.once.Do(func() { s.onClose() }) } // want `s.once is entered again`
