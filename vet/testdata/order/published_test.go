package order

import "testing"

var (
	tray  Tray
	sheet paper
)

func TestLooksInside(t *testing.T) {
	tray.mu.RLock()
	defer tray.mu.RUnlock()
	sheet.read()
}
