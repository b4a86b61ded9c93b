package mostlyguarded

import "testing"

var shared Name

func TestBump(t *testing.T) { go shared.bump() }
